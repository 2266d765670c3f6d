"""Is it safe to upgrade?"""

import pytest
from harness import KERNEL


def names(comparison):
    groups = ("breaks", "fixes", "still_fails", "unknown")
    return {g: [item["probe"] for item in comparison[g]] for g in groups if comparison[g]}


def test_each_probe_lands_in_its_group(lab):
    lab.axis([1, 2, 3])
    lab.script("[ $V = 1 ] || { echo 'error: new'; exit 1; }", "breaks.sh")
    lab.script("[ $V = 3 ]", "mended.sh")
    lab.script("false", "never.sh")
    lab.script("true", "fine.sh")
    lab.run("sweep")
    up = lab.json("compare", 1, 3, status=1)
    assert names(up) == {"breaks": ["breaks"], "fixes": ["mended"], "still_fails": ["never"]}
    assert (up["axis"], up["safe"], up["still_passes"]) == ("lib", False, 1)
    down = lab.json("compare", 3, 1, status=1)
    assert (down["breaks"][0]["probe"], down["fixes"][0]["probe"]) == ("mended", "breaks")
    assert lab.json("compare", "v2", 3, status=3)["safe"] is None  # two fail on both
    text = lab.run("compare", 1, 3, status=1).stdout
    assert "error: new" in text and text.endswith(up["summary"] + "\n")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("[ $V = 1 ] || exit 125", "2 was skipped"),
        ("[ $V = 1 ] || exit 127", "2 could not be tried"),
        ("[ $V = 1 ] || [ -e $MARK ] || { touch $MARK; exit 1; }", "2 fails at times"),
    ],
)
def test_missing_evidence_is_never_safe(lab, body, reason):
    lab.axis([1, 2])
    lab.script(f"MARK={lab.root}/mark\n{body}")
    lab.run("sweep", "--trials", 2)
    for pair in ((1, 2), (2, 1)):
        comparison = lab.json("compare", *pair, status=3)
        assert comparison["safe"] is None and reason in comparison["unknown"][0]["reason"]


def test_untried_edited_and_malformed_probes_are_not_safe(lab):
    lab.axis([1, 2])
    lab.script("true")
    lab.run("sweep")
    lab.axis([3])
    assert lab.json("compare", 2, 3, status=3)["unknown"][0]["reason"] == "3 is untested"
    malformed = lab.script("true", "odd.sh", "# probe.trials: many")
    assert lab.json("compare", 1, 2, status=3)["problems"]
    malformed.unlink()
    lab.run("compare", 1, 2)
    lab.script("true # edited")
    assert names(lab.json("compare", 1, 2, status=3)) == {"unknown": ["s"]}


def test_a_failure_that_is_not_the_hunted_one_breaks(lab):
    lab.axis([1, 2])
    lab.script("[ $V = 1 ] || { echo other; exit 1; }", directives="# probe.symptom: hunted")
    lab.run("sweep")
    assert lab.verdict("s")["status"] == "good"
    assert names(lab.json("compare", 1, 2, status=1)) == {"breaks": ["s"]}


def test_sides_under_unlike_conditions_are_not_compared(nvrtc):
    nvrtc.write("k.cu", "__global__ void k() {}\n// probe.compiler: nvrtc\n")
    nvrtc.run("sweep", "--at", "toolkit=12.2", "--arch", "sm_80")
    nvrtc.run("sweep", "--at", "toolkit=12.4", "--arch", "sm_90")
    unknown = nvrtc.json("compare", "12.2", "12.4", status=3)["unknown"]
    assert len(unknown) == 2 and all("other conditions" in item["reason"] for item in unknown)


def test_toolkits_are_named_as_people_do(nvrtc):
    nvrtc.write("k.cu", KERNEL + " {}\n")
    nvrtc.write("unit.cu", "int x;\n")
    nvrtc.run("sweep", "k")
    for typed in ("12.4", "CUDA-12.4.1", "12.4.127", "12.4.131"):
        comparison = nvrtc.json("compare", typed, "12.6.0", status=3)
        assert [(x["list"], x["from"], x["to"]) for x in comparison["lists"]] == [
            ("nvrtc", "12.4.127", "12.6.20"),
            ("nvcc", "12.4.131", "12.6.20"),
        ]
    waiting = nvrtc.json("compare", "12.4", "12.6", status=3)["unknown"][0]
    assert waiting["reason"].startswith("12.6.85 is waiting for a GPU")


def test_drivers_are_compared_for_the_probes_that_meet_one(nvrtc):
    nvrtc.write("k.cu", KERNEL + " {}\n")
    nvrtc.write("unit.cu", "// probe.compiler: nvrtc\n__global__ void k() {}\n")
    for driver in ("998.1.0", "999.1.0"):
        nvrtc.fake_gpu(driver)
        nvrtc.run("sweep", "--at", "toolkit=12.4")
    assert nvrtc.json("compare", 998, 999, "--axis", "driver")["still_passes"] == 1


def test_words_that_name_no_pair_are_refused(lab):
    assert "no probes" in lab.refusal("compare", 1, 2)
    lab.axis([1, 2])
    lab.axis([1, 2, 7], "other")
    lab.script("true")
    lab.write("t.sh", "# probe.uses: other\ntrue\n")
    assert "--axis" in lab.refusal("compare", 1, 2)
    assert lab.json("compare", 1, 7, status=3)["axis"] == "other"
    assert "'7'" in lab.refusal("compare", 1, 7, "--axis", "lib")
    assert "'1..2'" in lab.refusal("compare", "1..2", 2)
    assert "'nothing'" in lab.refusal("compare", 1, 2, "--axis", "nothing")
