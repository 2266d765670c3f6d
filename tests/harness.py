"""Driving cubisect as a user does: through its command line, in a home of the test's own."""

import json
import os
import shutil
import sqlite3
import subprocess
import textwrap
import time
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CUBISECT_BUILD", ROOT / "build-tests")).resolve()
LONG = bool(os.environ.get("CUBISECT_LONG"))
KERNEL = 'extern "C" __global__ void probe(unsigned *out, const unsigned *in)'

# python3 may be a shim of pyenv, which takes ten times as long to start as Python does.
WHERE_IS_PYTHON = "import os, sys; print(os.path.dirname(sys.executable), end='')"
PYTHON_DIR = subprocess.check_output(["python3", "-c", WHERE_IS_PYTHON], text=True)


class Process(subprocess.Popen):
    def __exit__(self, failure, *details):
        """A failed test may never give the process what it waits for."""
        if failure:
            self.kill()
        super().__exit__(failure, *details)


class Lab:
    def __init__(self, root, shared=None):
        self.root = root
        self.home = root / "home"
        self.probes = root / "probes"
        self.probes.mkdir(parents=True, exist_ok=True)
        self.env = dict(os.environ, CUBISECT_HOME=str(self.home), CUBISECT_TOOLKITS="")
        if "/shims/" in shutil.which("python3"):
            self.env["PATH"] = f"{PYTHON_DIR}:{os.environ['PATH']}"
        self.env["CUDA_VISIBLE_DEVICES"] = ""
        self.env["LSAN_OPTIONS"] = f"suppressions={ROOT}/tests/leaks.supp:print_suppressions=0"
        self.shared = shared
        self.cwd = root
        (self.home / "cache").mkdir(parents=True, exist_ok=True)

    def command(self, *args):
        return [str(BUILD / "cubisect"), *map(str, args)]

    def start(self, *args, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return Process(self.command(*args), env=self.env, cwd=self.cwd, **pipes | options)

    def run(self, *args, status=0):
        with self.start(*args) as process:
            out, err = process.communicate()
        assert "Sanitizer" not in out + err and "runtime error:" not in out + err, out + err
        assert "CRITICAL" not in err, err
        assert status is None or process.returncode == status, out + err
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, *args, status=0):
        return json.loads(self.run(args[0], "--json", *args[1:], status=status).stdout)

    def refusal(self, *args):
        """The one line that a refused command prints."""
        lines = self.run(*args, status=2).stderr.splitlines()
        assert len(lines) == 1, lines
        return lines[0]

    def cells(self, *args):
        return self.json("sweep", *args)["cells"]

    def outcomes(self, *args):
        return [outcome(cell) for cell in self.cells(*args)]

    def verdict(self, *args):
        done = self.run("first-bad", "--json", *args, status=None)
        assert done.stdout, done.stderr
        (verdict,) = json.loads(done.stdout)["verdicts"]
        assert done.returncode == (3 if verdict["status"] == "inconclusive" else 0)
        return verdict

    def write(self, name, text):
        path = self.probes / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    def configure(self, text):
        with (self.home / "cubisect.ini").open("a") as file:
            file.write(textwrap.dedent(text) + "\n")

    def axis(self, versions, name="lib"):
        """Makes, or adds to, an axis whose versions are directories."""
        root = self.root / f"{name}-builds"
        if not root.exists():
            self.configure(f"[axis {name}]\nsource = dir\npath = {root}")
        for version in versions:
            (root / str(version)).mkdir(parents=True)
        return root

    def script(self, body, name="s.sh", directives=""):
        """A shell probe on the axis `lib`, with its version in $V."""
        head = f"# probe.uses: lib\n{directives}\nV=$CUBISECT_LIB_VERSION\n"
        return self.write(name, head + textwrap.dedent(body) + "\n")

    def project(self, files):
        """Writes files into the project `proj`, where commands are then run."""
        self.cwd = self.root / "proj"
        self.cwd.mkdir(exist_ok=True)
        for name, text in files.items():
            path = self.cwd / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text))
        return self.cwd

    def use(self, *prefixes):
        self.env["CUBISECT_TOOLKITS"] = ":".join(map(str, prefixes))
        for memo in ("digests", "nvrtc"):  # so that gigabytes are not hashed for each test
            link = self.home / "cache" / memo
            if self.shared and not link.exists():
                link.symlink_to(self.shared / "cache" / memo)

    def fake_gpu(self, version="999.1.0", library="fake-driver", **settings):
        """Puts the fake driver on the library path, and gives its directory."""
        place = self.root / f"driver-{version}"
        if not place.exists():
            place.mkdir()
            shutil.copy(BUILD / f"tests/lib{library}.so", place / f"libcuda.so.{version}")
            (place / "libcuda.so.1").symlink_to(f"libcuda.so.{version}")
        for name, value in settings.items():
            (place / name).write_text(str(value))
        self.env["LD_LIBRARY_PATH"] = str(place)
        return place

    def sql(self, statement):
        with closing(sqlite3.connect(self.home / "cubisect.db")) as db, db:
            return db.execute(statement).fetchall()

    def trial_count(self):
        return self.sql("SELECT count(*) FROM trials")[0][0]

    def processes(self):
        """The command lines of live processes that mention this lab or work inside it."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                words = (entry / "cmdline").read_bytes().decode(errors="replace")
                if words and str(self.root) in words + os.readlink(entry / "cwd"):
                    found.append(words.replace("\0", " "))
            except OSError:
                pass
        return found


def cuda_home(prefix):
    """The directory that has bin/nvcc, which a wheel keeps below its prefix."""
    return next(prefix.glob("nvidia/cu13"), prefix)


def outcome(cell):
    """A cell's outcome, or for a failure its kind."""
    return cell["kind"] or cell["outcome"]


def answer(verdict):
    return tuple(verdict[key] for key in ("status", "last_good", "first_bad", "fixed_in"))


def marked(marker, condition="1"):
    """A kernel probe that the fake driver treats as `marker` says, where `condition` holds."""
    return f"#if {condition}\n__device__ int {marker};\n#endif\n{KERNEL} {{}}\n"


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
