"""Verdicts over seeded histories, through the command line."""

import json
import random
import shutil

import pytest
from harness import LONG
from test_pack import carry

pytestmark = pytest.mark.long
SEEDS = range(100 if LONG else 4)
ENDINGS = {
    "pass": "exit 0",
    "fail": "echo hunted; exit 1",
    "other": "echo error: else; exit 1",
    "skip": "exit 125",
    "error": "exit 127",
}


def history(lab, rng, directives=""):
    """Windows, with skips, errors and other failures strewn in. Gives each version's ending."""
    state, endings = rng.choice(["pass", "fail"]), {}
    for version in range(1, rng.choice([6, 12, 40])):
        if rng.random() < 0.15:
            state = "pass" if state == "fail" else "fail"
        endings[str(version)] = rng.choices([state, "other", "skip", "error"], [16, 1, 1, 1])[0]
    lab.axis(endings)
    cases = "".join(f"{version}) {ENDINGS[end]};;\n" for version, end in endings.items())
    lab.script(f"case $V in\n{cases}esac", directives=f"# probe.symptom: ^hunted\n{directives}")
    return endings


def standings(verdict):
    return {each["version"]: each["counts_as"] for each in verdict["versions"]}


@pytest.mark.parametrize("seed", SEEDS)
def test_bisect_never_contradicts_a_sweep(lab, seed):
    rng = random.Random(seed)
    endings = history(lab, rng)
    sides = [[v for v, end in endings.items() if end == wanted] for wanted in ("pass", "fail")]
    bounded = all(sides) and seed % 2
    bounds = ["--good", rng.choice(sides[0]), "--bad", rng.choice(sides[1])] if bounded else []
    (found,) = json.loads(lab.run("bisect", "s", *bounds, "--json", status=None).stdout)["verdicts"]
    (lab.home / "cubisect.db").unlink()
    lab.run("sweep")
    swept = lab.verdict("s")
    assert standings(found).items() <= standings(swept).items()
    edges = [
        ("last_good", "first_bad", "untested_before"),
        ("last_bad", "fixed_in", "untested_after"),
    ]
    for before, after, gap in edges:
        true = [(window[before], window[after]) for window in swept["windows"]]
        for window in found["windows"]:
            if window[before] and window[after]:
                assert (window[before], window[after]) in true or swept["status"] == "inconclusive"
                assert not {endings[version] for version in window[gap]} & {"pass", "fail"}
    assert not bounded or found["status"] != "inconclusive"


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_arrival_changes_no_verdict(lab, seed):
    rng = random.Random(seed)
    history(lab, rng, "# probe.requires: gpu")
    lab.run("sweep", "--pack", "work.pack")
    header, *lines, end = carry(lab).read_text().splitlines()
    # A flaky failure, in words that differ from trial to trial.
    failures = [json.loads(line) for line in lines if '"outcome":"fail"' in line.replace(" ", "")]
    for number, line in enumerate(rng.choices(failures, k=3) if failures else []):
        trial = line["trial"] | {"uid": str(number), "reason": f"hunted {number}"}
        lines.append(json.dumps({"job": line["job"] - number % 2, "trial": trial}))
    pristine, verdicts = shutil.copy(lab.home / "cubisect.db", lab.root / "pristine.db"), []
    for _ in range(3):
        shutil.copy(pristine, lab.home / "cubisect.db")
        rng.shuffle(lines)
        cut = rng.randrange(len(lines))
        for part in (lines[:cut], lines[cut:]):
            (lab.root / "part").write_text("\n".join([header, *part, end]))
            lab.run("import", "part")
        verdicts.append(lab.verdict("s"))
    assert verdicts == verdicts[:1] * 3
