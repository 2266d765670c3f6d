"""Probes that exit 0 whatever they print."""

import pytest
from harness import answer
from story import badge, nights, page, run_pack

SUM = '[ $V -lt 3 ] && echo "norm 0.25, pid $$" || echo "norm 0.75, pid $$"'


def test_changed_output_is_shown_everywhere_and_raises_no_alert(lab, hook):
    lab.axis([1, 2])
    lab.script(SUM)
    nights(lab)
    lab.axis([3, 4])
    nights(lab, 2)
    assert answer(lab.verdict("s")) == ("changed", "2", "3", None)
    assert hook.taken == []
    assert "+ norm 0.75" in lab.run("first-bad", "s").stdout
    lab.run("sweep", "--check")
    lab.run("compare", 2, 3, status=3)
    lab.run("compare", 3, 4)
    lab.run("gate", 4, status=3)
    assert badge(lab, "s") == "changed"
    assert "norm 0.75" in page(lab, "/probes/s")


@pytest.mark.parametrize("bounds", [[], ["--good", 1, "--bad", 9]], ids=["open", "bounded"])
def test_bisect_finds_where_output_changed(lab, bounds):
    lab.axis(range(1, 10))
    lab.script(SUM)
    (verdict,) = lab.json("bisect", "s", *bounds)["verdicts"]
    assert answer(verdict) == ("changed", "2", "3", None)


NOISE = {
    "pid": "echo worker $$ done",
    "clock": "date; date +%s%N; date -Iseconds",
    "seconds": 'echo "solved in 0.${V##*.}3s"',
    "path": "mktemp -u; echo $CUBISECT_LIB_PREFIX/lib; pwd",
    "address": "head -1 /proc/self/maps | cut -d- -f1",
    "version": 'echo "libsolver $V ready"; echo "solver-$V"; echo "using ($V)"',
    "products": 'N=${V##*.}; echo "CUDA 120${N}0, CUB: 200${N}00, driver 12.$N"',
    "labels": 'N=${V##*.}; echo "kernelTime = $N, Time for copy (ms): $N, time_ms=$N"',
    "order": "printf 'alpha\\nbeta\\nthread 1\\nthread 2\\n' | shuf",
    "word": "mktemp -u XXXXXXXX | tr 0-9 a-j",
    "long": "seq 9000; echo $$; seq 9000",
    "long-version": "seq 9000; echo libsolver version $V; seq 9000",
}
CHANGES = {
    "library": "[ $V = 4.1 ] && echo thrust: 4950 || echo thrust: 4851",
    "constant": "[ $V = 4.1 ] && echo compile-time value 3 || echo compile-time value 2",
    "word": "[ $V = 4.1 ] && echo sorted: true || echo sorted: no",
    "silent": "[ $V != 4.1 ] || echo done",
    "beside-time": '[ $V = 4.1 ] && R=7 || R=8; echo "took 3 ms, result $R"',
    "after-time": '[ $V = 4.1 ] && R=7 || R=8; echo "runtime check: sum = $R"',
    "long": "seq 9000; [ $V = 4.1 ] && echo 1 || echo 2; seq 9000",
}


def statuses(lab, bodies):
    lab.axis(["4.1", "4.2", "4.3"])
    for name, body in bodies.items():
        lab.script(body, f"{name}.sh")
    lab.run("sweep")
    return {name: lab.verdict(name)["status"] for name in bodies}


def test_what_always_varies_is_no_change(lab):
    assert statuses(lab, NOISE) == dict.fromkeys(NOISE, "good")


def test_a_steady_difference_is_a_change(lab):
    assert statuses(lab, CHANGES) == dict.fromkeys(CHANGES, "changed")


def test_a_small_number_that_varies_is_no_change(lab):
    lab.axis([1, 2])
    count = f"echo >> {lab.root}/n$V; N=$(wc -l < {lab.root}/n$V)"
    lab.script(f"{count}; echo retries $(((V + N / 3) % 2))")
    lab.run("sweep")
    assert lab.verdict("s")["status"] == "good"


def test_words_of_failure_count_where_other_versions_lack_them(lab):
    lab.axis([1, 2, 3])
    lab.script("echo cache file not found; [ $V = 1 ] || echo error: residual too large", "a.sh")
    lab.script("echo error: residual too large", "b.sh")
    lab.run("sweep", "--check", status=1)
    lab.run("sweep", "--check")
    assert answer(lab.verdict("a")) == ("regressed", "1", "2", None)
    assert lab.verdict("b")["status"] == "good"


@pytest.mark.parametrize("command", ["sweep", "bisect"])
@pytest.mark.parametrize(
    ("body", "status"),
    [(SUM, "changed"), ("[ $V -lt 3 ] || echo error: residual too large", "regressed")],
    ids=["values", "words"],
)
def test_one_trip_of_a_pack_settles_output(lab, command, body, status):
    lab.axis([1, 2, 3, 4])
    lab.script(body, directives="# probe.requires: gpu")
    lab.run(command, "s", "--pack", "work.pack", status=None)
    lab.run("import", run_pack(lab, "node"))
    assert answer(lab.verdict("s")) == (status, "2", "3", None)


def test_a_later_failure_does_not_make_changed_output_safe(lab):
    lab.axis([1, 2, 3, 4])
    lab.script(SUM + "; [ $V -lt 4 ]")
    lab.run("sweep")
    assert answer(lab.verdict("s")) == ("regressed", "3", "4", None)
    assert lab.json("compare", 1, 2)["safe"] is True
    assert lab.json("compare", 2, 3, status=3)["safe"] is None
    lab.run("gate", 3, status=3)
