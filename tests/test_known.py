"""The published results, on a machine with no GPU and no toolkit."""

import json

from harness import ROOT
from service import Daemon

DTOR = "nvrtc-virtual-default-dtor"


def names(items):
    return {item["probe"] for item in items}


def test_a_version_has_its_bugs_and_says_what_was_not_measured(lab):
    known = lab.json("known", "13.0", "--arch", "90")
    (bug,) = [each for each in known["bugs"] if each["probe"] == DTOR]
    assert (bug["last_good"], bug["first_bad"], bug["measured"]) == ("12.9.86", "13.0.48", True)
    assert bug["link"].startswith("https://") and "CUDACC_VERSION >= 1300048" in bug["guard"]
    assert "ctad-closure" not in names(known["bugs"] + known["unmeasured"])
    assert "memcpy-async-sm120-registers" not in names(known["bugs"])
    assert "max3-drops-negation" in names(known["bugs"])
    # 12.5 lies inside a window and beside another, and was itself never measured.
    between = lab.json("known", "12.5")
    assert between["unaffected"] == 0 and all(between["never_measured"].values())
    assert "string-ref-runaway" in names(between["bugs"])
    assert "thrust-nested-zip" in names(between["unmeasured"])
    assert not any(each["measured"] for each in between["bugs"])
    assert "no CUDA version" in lab.refusal("known", "latest")
    assert not (lab.home / "cubisect.db").exists()


def test_compare_and_the_page_show_them_apart(lab):
    comparison = lab.json("compare", "12.9", "13.0", status=3)
    assert comparison["safe"] is None and DTOR in names(comparison["known"]["breaks"])
    with Daemon(lab, "--no-runs") as daemon:
        assert json.loads(daemon.get("/api/known?version=12.8")[1]) == lab.json("known", "12.8")
        assert "not measured on this machine" in daemon.get("/known")[1]
        assert json.loads(daemon.get("/api/overview")[1])["total"] == 0


def test_a_failure_like_a_known_one_points_to_it(lab, toolkits):
    source = (ROOT / f"probes/{DTOR}.cu").read_text()
    lab.write("mine.cu", source)
    lab.write("earlier.cu", f"{source}\n#if __CUDACC_VER_MINOR__ == 9\nvoid host() {{}}\n#endif")
    lab.use(*toolkits.get("nvrtc", "12.8.93", "12.9.86", "13.0.48"))
    lab.run("sweep")
    assert names(lab.verdict("mine")["known"]) == {DTOR}
    assert DTOR in lab.run("first-bad", "mine").stdout
    assert "known" not in lab.verdict("earlier")
