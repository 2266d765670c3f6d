"""--file, and the search that it guides. The host compiler and an axis of headers are quick."""

import pytest
from harness import answer

MAKEFILE = """
app: $(patsubst %.cpp,%.o,$(wildcard src/*.cpp))
\tg++ $^ -o app && ./app
%.o: %.cpp
\tg++ -I$(CUBISECT_LIB_PREFIX) -c $< -o $@
"""


@pytest.fixture
def project(lab):
    """Gives a function that makes 21 sources. Those named fail where their conditions hold."""
    root = lab.axis(range(1, 10))
    for version in root.iterdir():
        (version / "v.h").write_text(f"#define V {version.name}\n")

    def write(**failing):
        files = {f"src/f{n:02}.cpp": "#include <v.h>\n" for n in range(20)}
        files |= {"src/main.cpp": "int main() {}\n", "Makefile": MAKEFILE}
        for name, condition in failing.items():
            files[f"src/{name}.cpp"] += f"static_assert(!({condition}));\n"
        return lab.project(files)

    return write


def bisect(lab, *args):
    done = lab.run("bisect", "--axis", "lib", "--good", "1", "--bad", "9", "-j1", *args)
    return lab.verdict("proj"), done.stderr


def test_one_file_is_a_question_of_its_own(lab, project):
    project(f03="V >= 7", f11="V >= 3 && V <= 4")
    lab.run("sweep", "--axis", "lib", "--at", "lib=2,3,5,8", "--file", "f11.cpp", "--", "make")
    verdict = lab.verdict("proj")
    assert answer(verdict) == ("fixed", "2", "3", "5") and "--file f11.cpp" in verdict["note"]
    assert verdict["versions"][-1]["reason"] == "only src/f11.cpp was compiled"
    # That the file compiles on 8 does not make 8 safe for the project.
    assert lab.verdict("proj", "--flags", "", "--axis", "lib")["status"] == "inconclusive"


def test_the_file_guides_the_search_and_both_sides_are_built(lab, project):
    project(f11="V >= 4")
    verdict, said = bisect(lab, "--build", "make")
    assert answer(verdict) == ("regressed", "3", "4", None)
    assert verdict["tested"] == ["3", "4", "9"] and "src/f11.cpp compiles with 3" in said


def test_another_file_that_fails_earlier_is_not_missed(lab, project):
    project(f03="V >= 7", f11="V >= 4 && V <= 7")
    verdict, said = bisect(lab, "--", "make")
    assert "src/f03.cpp compiles with 6" in said
    assert answer(verdict) == ("regressed", "3", "4", None)


def test_a_file_that_is_not_built_or_not_there(lab, project):
    project()
    lab.project({"unused/f11.cpp": ""})
    sweep = ["--axis", "lib", "--at", "lib=1", "--build", "make", "--file"]
    (cell,) = lab.cells(*sweep, "unused/f11.cpp")
    assert cell["outcome"] == "skip" and "unused/f11.cpp" in cell["reason"]
    assert "could be any of" in lab.run("sweep", *sweep, "f11.cpp", status=2).stderr
    assert "has no v.h" in lab.run("sweep", *sweep, "v.h", status=2).stderr
