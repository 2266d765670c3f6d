"""The git source, and following a boundary into merges and from nightlies to commits."""

import functools
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness import KERNEL, answer
from test_bisect import bisect
from test_pack import carry

PASSES_UNLESS_BUG = 'test ! -e "$CUBISECT_LIB_PREFIX/bug"'


class Repo:
    def __init__(self, path):
        self.path = path
        self.count = 0
        path.mkdir()
        self.git("init", "-b", "main")

    def git(self, *args, stdin=None):
        date = f"2024-01-{1 + self.count:02}T12:00:00Z"
        env = dict(PATH=os.environ["PATH"], GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
        command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.invalid", *args]
        output = subprocess.check_output(command, cwd=self.path, env=env, input=stdin, text=True)
        return output.strip()

    def head(self):
        self.count += 1
        return self.git("rev-parse", "HEAD")[:12]

    def commit(self, subject="Work", files=None):
        """Commits on the next day. A file whose text is None is removed."""
        for name, text in ({f"file{self.count}": ""} | (files or {})).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).unlink() if text is None else (self.path / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-m", subject)
        return self.head()

    def branch(self, name):
        self.git("checkout", "-qb", name)

    def merge(self, name, into="main"):
        self.git("checkout", "-q", into)
        self.git("merge", "--no-ff", "-m", f"Merge {name}", name)
        return self.head()

    def snapshot(self):
        files = (path for path in self.path.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.fixture
def repo(lab):
    lab.script(PASSES_UNLESS_BUG)
    return Repo(lab.root / "the repo")


def use(lab, url, settings=""):
    (lab.home / "cubisect.ini").write_text(f"[axis lib]\nsource = git\nurl = {url}\n{settings}\n")


def fetched(lab, typed):
    return [each["version"] for each in lab.json("fetch", "lib", typed)["lib"]]


def stored(lab, commit):
    top = lab.home / "store/lib" / commit
    return sorted(str(p.relative_to(top)) for p in top.rglob("[!.]*") if not p.is_dir())


def chain(verdict):
    """The answers from the top down, where each has one below it at most."""
    assert len(verdict["followed"]) <= 1
    return [answer(verdict), *(each for below in verdict["followed"] for each in chain(below))]


def test_revisions_days_and_since(lab, repo):
    line = [repo.commit() for _ in range(3)]
    repo.git("tag", "-am", "Release", "v1")
    repo.branch("release")
    repo.commit()
    repo.git("checkout", "-q", "main")
    line.append(repo.commit())
    use(lab, repo.path)
    assert fetched(lab, "all") == line
    assert fetched(lab, f"{line[1][:7]}..v1") == line[1:3]
    assert fetched(lab, "2024-01-04") == [line[2]]
    assert f"using its merge base, {line[2]}" in lab.run("fetch", "lib", "release").stderr
    assert "'nope' names no commit" in lab.refusal("fetch", "lib", "nope")
    assert "no day" in lab.refusal("fetch", "lib", "2024-13-01")
    use(lab, repo.path, "since = v1")
    assert fetched(lab, "all") == line[2:]
    assert "before or outside" in lab.refusal("fetch", "lib", line[0])
    use(lab, lab.root / "nowhere")
    assert "check its url" in lab.refusal("fetch", "lib")


def test_a_url_is_copied_and_fetched_again(lab, repo):
    repo.git("checkout", "-qb", "trunk")
    first = repo.commit()
    use(lab, repo.path.as_uri())
    assert fetched(lab, "latest") == [first]
    second = repo.commit()
    assert fetched(lab, "all") == [first, second]


class Backend(BaseHTTPRequestHandler):
    """Git's own HTTP server, behind a password."""

    def __init__(self, root, *args):
        self.root = root
        super().__init__(*args)

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = b'WWW-Authenticate: Basic realm="git"\r\n\r\n'
        allowed = self.headers["Authorization"] == "Basic bWU6czNjcmV0"  # me:s3cret
        if allowed:
            path, _, query = self.path.partition("?")
            env = dict(
                PATH=os.environ["PATH"],
                GIT_PROJECT_ROOT=str(self.root),
                GIT_HTTP_EXPORT_ALL="1",
                PATH_INFO=path,
                QUERY_STRING=query,
                REQUEST_METHOD=self.command,
                CONTENT_TYPE=self.headers.get("Content-Type", ""),
            )
            reply = subprocess.check_output(["git", "http-backend"], env=env, input=body)
        head, _, content = reply.partition(b"\r\n\r\n")
        start = f"HTTP/1.1 {200 if allowed else 401} \r\nContent-Length: {len(content)}\r\n"
        self.wfile.write(start.encode() + head + b"\r\nConnection: close\r\n\r\n" + content)

    do_POST = do_GET


def test_a_password_is_used_and_never_shown_or_kept(lab, repo):
    commit = repo.commit()
    lab.env = {name: text for name, text in lab.env.items() if "proxy" not in name.lower()}
    with HTTPServer(("127.0.0.1", 0), functools.partial(Backend, repo.path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        use(lab, f"http://me:s3cret-not@127.0.0.1:{server.server_port}/.git")
        refused = lab.run("fetch", "lib", status=2)
        use(lab, f"http://me:s3cret@127.0.0.1:{server.server_port}/.git")
        done = lab.run("fetch", "lib")
        server.shutdown()
    assert "cannot fetch" in refused.stderr and commit in done.stdout
    assert "s3cret" not in refused.stderr + done.stderr + done.stdout
    kept = [path for path in lab.home.glob("cache/git/**/*") if path.is_file()]
    assert kept and not any(b"s3cret" in path.read_bytes() for path in kept)


def test_only_includes_are_exported_and_again_when_they_change(lab, repo):
    commit = repo.commit(files={"a/inc/x.h": "", "a/src.c": "", "a/include/no.h": "", "b/y.h": ""})
    use(lab, repo.path, "include = a/inc")
    lab.run("fetch", "lib")
    assert stored(lab, commit) == ["a/inc/x.h"]
    use(lab, repo.path, "include = a/inc b/")
    lab.run("fetch", "lib")
    assert stored(lab, commit) == ["a/inc/x.h", "b/y.h"]
    use(lab, repo.path, "include = a/inc c")
    assert "no directory c" in lab.run("fetch", "lib", status=2).stderr


@pytest.mark.parametrize("name", ["..", "link"])
def test_a_malformed_tree_writes_nothing_outside(lab, repo, name):
    outside = lab.root / "outside"
    outside.mkdir()
    blob = repo.git("hash-object", "-w", "--stdin", stdin=str(outside))
    inner = repo.git("mktree", stdin=f"100644 blob {blob}\tescaped\n")
    tree = repo.git("mktree", stdin=f"120000 blob {blob}\tlink\n040000 tree {inner}\t{name}\n")
    repo.git("update-ref", "HEAD", repo.git("commit-tree", "-m", "Malformed", tree))
    use(lab, repo.path)
    assert "was not installed" in lab.run("fetch", "lib", status=2).stderr
    assert not list(lab.root.rglob("escaped"))


def test_unbuildable_commits_are_untested_and_leave_a_merge_unfollowed(lab, repo):
    good = [repo.commit() for _ in range(3)][-1]
    broken = repo.commit(files={"broken": ""})
    repo.branch("topic")
    repo.commit(files={"broken": None, "flaw": ""})
    merge = repo.merge("topic")
    use(lab, repo.path, "build = test ! -e broken && { test ! -e flaw || touch bug; }")
    done = lab.run("bisect", "s")
    assert f"{broken} is passed over: its build failed" in done.stderr
    assert f"Cannot follow {merge}: it is a merge, but an untested" in done.stdout
    verdict = bisect(lab, "s")
    assert chain(verdict) == [("regressed", good, merge, None)]
    assert verdict["untested"] == [broken]


def test_into_nested_merges_without_touching_the_repository(lab, repo):
    root = repo.commit()
    repo.branch("outer")
    fork = repo.commit()
    repo.branch("inner")
    good, culprit = repo.commit("Prepare"), repo.commit("Break it", {"bug": ""})
    repo.commit()
    inner = repo.merge("inner", "outer")
    repo.commit()
    repo.git("checkout", "-q", "main")
    before = repo.commit()
    outer = repo.merge("outer")
    repo.commit()
    (repo.path / "staged").write_text("mine")
    repo.git("add", "staged")
    (repo.path / "bug").write_text("edited")
    untouched = repo.snapshot()
    use(lab, repo.path)
    verdict = bisect(lab, "s", "--good", root, "--bad", "main")
    assert chain(verdict) == [
        ("regressed", before, outer, None),
        ("regressed", fork, inner, None),
        ("regressed", good, culprit, None),
    ]
    subjects = verdict["followed"][0]["followed"][0]["subjects"]
    assert subjects == {good: "Prepare", culprit: "Break it"}
    count = lab.trial_count()
    text = lab.run("bisect", "s", "--good", root, "--bad", "main").stdout
    assert f"Within the merge {inner}:" in text and f"{culprit}  Break it" in text
    assert lab.trial_count() == count
    assert answer(lab.verdict("s", "--axis", "lib")) == answer(verdict)
    assert {cell["versions"]["lib"] for cell in lab.cells("s")} <= set(fetched(lab, "all"))
    assert repo.snapshot() == untouched


def test_a_fix_is_followed_for_each_variant(lab, repo):
    lab.script(
        f'[ "$1" ] || {PASSES_UNLESS_BUG}', directives="# probe.variant: a -x\n# probe.variant: b"
    )
    repo.commit(files={"bug": ""})
    repo.branch("topic")
    _, fix, _ = repo.commit(), repo.commit(files={"bug": None}), repo.commit()
    merge = repo.merge("topic")
    use(lab, repo.path)
    spared, fixed = lab.json("bisect", "s")["verdicts"]
    assert chain(spared) == [("good", None, None, None)]
    assert chain(fixed) == [("fixed", None, None, merge), ("fixed", None, None, fix)]


def test_two_sound_branches_that_clash_leave_the_merge_guilty(lab, repo):
    lab.script("cd $CUBISECT_LIB_PREFIX; test ! -e ours -o ! -e theirs")
    repo.commit()
    repo.branch("topic")
    tip = repo.commit(files={"theirs": ""})
    repo.git("checkout", "-q", "main")
    before = repo.commit(files={"ours": ""})
    merge = repo.merge("topic")
    use(lab, repo.path)
    assert chain(bisect(lab, "s")) == [
        ("regressed", before, merge, None),
        ("regressed", tip, merge, None),
    ]


@pytest.mark.parametrize("takes_in_main", [False, True])
def test_a_branch_that_forked_while_it_failed_has_no_culprit(lab, repo, takes_in_main):
    lab.script("cd $CUBISECT_LIB_PREFIX; test ! -e old -a ! -e bug")
    fork = repo.commit(files={"old": ""})
    repo.branch("topic")
    repo.commit(), repo.commit(files={"bug": ""})
    repo.git("checkout", "-q", "main")
    good = repo.commit(files={"old": None})
    if takes_in_main:
        repo.merge("main", "topic")
    before = [repo.git("checkout", "-q", "main"), repo.commit(), repo.commit()][-1]
    merge = repo.merge("topic")
    use(lab, repo.path)
    verdict = bisect(lab, "s", "--good", good, "--bad", merge)
    assert chain(verdict) == [
        ("regressed", before, merge, None),
        ("inconclusive", None, None, None),
    ]
    assert f"the answer above stands: {fork} fails" in verdict["followed"][0]["note"]
    assert answer(lab.verdict("s", "--axis", "lib")) == answer(verdict)


def test_a_header_by_pack(nvrtc, repo):
    lab = nvrtc
    repo.commit(files={"inc/lib.h": ""})
    repo.branch("topic")
    good = repo.commit()
    culprit = repo.commit(files={"inc/lib.h": "__device__ int fake_wrong;"})
    repo.commit()
    repo.merge("topic")
    use(lab, repo.path, "include = inc")
    lab.write("a.cu", f"// probe.uses: toolkit lib\n#include <lib.h>\n{KERNEL} {{}}")
    command = ["bisect", "a", "--axis", "lib", "--arch", "sm_90", "--pack", "work.pack"]
    for _ in range(2):
        assert lab.json(*command, status=3)["packed"] > 0
        lab.run("import", carry(lab))
    assert chain(lab.json(*command)["verdicts"][0])[1] == ("regressed", good, culprit, None)


def nightlies(lab, repo, file, stamps):
    """A good build and a bad one, with a stamp each."""
    builds = lab.axis([1, 2])
    lab.configure(f"repository = {repo.path}")
    (builds / "2/bug").touch()
    for version, stamp in zip("12", stamps, strict=True):
        (builds / version / file).parent.mkdir(parents=True, exist_ok=True)
        (builds / version / file).write_text(stamp + "\n")
    return builds


@pytest.mark.parametrize(
    ("file", "form"),
    [
        ("COMMIT", "{}"),
        ("warp/_src/config.py", '_git_commit_hash: Optional[str] = "{}"'),
        ("lib/python3.11/site-packages/pkg/_version.py", "__commit__ = '{:.7}'"),
    ],
)
def test_from_a_nightly_to_the_commit(lab, repo, file, form):
    _, old, before = repo.commit(), repo.commit(), repo.commit()
    repo.branch("topic")
    good, culprit = repo.commit(), repo.commit(files={"flaw": ""})
    merge = repo.merge("topic")
    builds = nightlies(lab, repo, file, [form.format(old), form.format(repo.commit())])
    lab.configure("build = test ! -e flaw || touch bug")
    (builds / "2/companion").mkdir()
    (builds / "2/companion/version.py").write_text(f"git_version = '{'1' * 40}'")
    verdict = bisect(lab, "s", "--at", "lib=1..2")
    assert chain(verdict) == [
        ("regressed", "1", "2", None),
        ("regressed", before, merge, None),
        ("regressed", good, culprit, None),
    ]
    assert verdict["followed"][0]["axis"] == "lib@git"
    assert answer(lab.verdict("s", "--axis", "lib")) == answer(verdict)


def test_a_stamp_that_names_a_nightly_release_commit(lab, repo):
    line = [repo.commit(), repo.commit(files={"bug": ""}), repo.commit()]
    repo.git("checkout", "-q", "--orphan", "nightly")
    subjects = [f"2024-01-09 nightly release ({repo.git('rev-parse', c)})" for c in line[::2]]
    nightlies(
        lab, repo, "torch/version.py", [f"git_version = '{repo.commit(s)}'" for s in subjects]
    )
    lab.configure("branch = main")
    assert chain(bisect(lab, "s"))[1] == ("regressed", line[0], line[1], None)


@pytest.mark.parametrize(
    ("value", "why"),
    [
        ("None", "2 has no commit stamp"),
        ("'1234567'", "no such commit"),
        ("'{0}'", "no commit of the branch is new in 2"),
        ("'{1}'", "No commit here is to blame"),
    ],
)
def test_nightlies_that_lead_to_no_commit(lab, repo, value, why):
    line = [repo.commit(), repo.commit()]
    stamps = [f"_git_commit_hash = {each.format(*line)}" for each in ("'{0}'", value)]
    nightlies(lab, repo, "warp/config.py", stamps)
    text = lab.run("bisect", "s").stdout
    assert "first bad 2" in text and why in text
    shutil.rmtree(repo.path)
    assert bisect(lab, "s")["not_followed"]


def test_commits_that_left_the_branch_are_left_out(lab, repo):
    commits = [repo.commit() for _ in range(3)]
    use(lab, repo.path)
    lab.axis([1], "other")
    lab.write("s.sh", "# probe.uses: other lib\n: $CUBISECT_OTHER_VERSION $CUBISECT_LIB_VERSION")
    lab.run("fetch", "lib", "all")
    lab.run("sweep")
    repo.git("reset", "--hard", "HEAD^")
    lab.run("fetch", "lib")
    assert lab.json("first-bad", "s", status=None)["verdicts"][1]["tested"] == commits[:2]


@pytest.mark.parametrize("include", ["read.h", "link.h"])
def test_commits_that_touch_what_is_read_are_tried_first(lab, toolkits, include):
    """Behind a link the change is not seen coming, and must be found all the same."""
    lab.use(*toolkits.get("nvrtc", "12.6.85"))
    repo = Repo(lab.root / "repo")
    (repo.path / "link.h").symlink_to("read.h")
    edits = {0: "", 7: "// a", 19: "#error", 26: "#error\n// b"}
    commits = [repo.commit(files={"read.h": edits[n]} if n in edits else {}) for n in range(30)]
    use(lab, repo.path)
    lab.write("a.cu", f"// probe.compiler: nvrtc\n// probe.uses: lib\n#include <{include}>\n")
    done = lab.json("bisect", "a", "--axis=lib", "-j1", "--good", commits[0], "--bad", commits[-1])
    assert answer(done["verdicts"][0]) == ("regressed", commits[18], commits[19], None)
    assert done["installs"] <= 5 or include == "link.h"


def test_a_build_may_depend_on_where_it_lies(lab, repo):
    commit = repo.commit()
    use(lab, repo.path, "build = pwd -P > where")
    lab.script('test -f "$(cat "$CUBISECT_LIB_PREFIX/where")/where"')
    assert fetched(lab, "main") == [commit] and lab.outcomes() == ["pass"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a repository to another user")
def test_another_users_repository_is_refused_with_the_mend(lab, repo):
    commit = repo.commit()
    subprocess.run(["chown", "-R", "nobody", repo.path], check=True)
    lab.env["HOME"] = str(lab.root)
    use(lab, repo.path)
    message = lab.refusal("fetch", "lib", "main")
    assert "owned by another user" in message
    subprocess.run(message.split("`")[1], shell=True, env=lab.env, check=True)
    assert fetched(lab, "main") == [commit]
