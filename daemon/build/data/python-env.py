# Makes a virtual environment that sees the packages of the Python that runs this. What pip installs
# there serves one build tree, and leaves the user's own environment as it is.
import shlex
import sys
import venv
from pathlib import Path

place = Path(sys.argv[1])
venv.create(place, symlinks=True)
packages = next(place.glob("lib/python*/site-packages"))
outer = [path for path in sys.path if path.endswith("-packages")]
lines = [f"import site; site.addsitedir({path!r})\n" for path in outer]
(packages / "~outer.pth").write_text("".join(lines))
for name, module in {"pip": "pip", "pip3": "pip", "pytest": "pytest"}.items():
    # The real scripts do not have the current directory on their path.
    code = f"import runpy, sys; del sys.path[0]; runpy.run_module({module!r}, run_name='__main__')"
    script = place / "bin" / name
    script.write_text(f'#!/bin/sh\nexec "${{0%/*}}/python" -c {shlex.quote(code)} "$@"\n')
    script.chmod(0o755)
(place / "packages").symlink_to(packages.relative_to(place))
