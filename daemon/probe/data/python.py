# probe.title: Say here what goes wrong
# probe.link:
# probe.uses: toolkit
"""Exit 0 to pass, 125 to skip this version, and 1 to fail."""

import os
import subprocess

print("toolkit", os.environ["CUBISECT_TOOLKIT_VERSION"])
subprocess.run(["nvcc", "--version"], check=True)
