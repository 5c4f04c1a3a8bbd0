#!/usr/bin/env python3
"""Races in Fortran and Python, and none in the examples. usage: languages.py SHMWIN"""

from pathlib import Path

from findings import INSTRUMENTED, check
from jobs import LAUNCH, build, marked, run

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "docs/examples"
FORTRAN = run("check", "--cflags", "--libs", "gfortran").split()
PYTHON = "/usr/bin/python3"


def only_the_racy_twin_races(source: Path, *job: str) -> None:
    assert check(2, *job) == []
    assert [found.places for found in check(2, *job, "racy")] == [frozenset(marked(source, "race"))]


only_the_racy_twin_races(
    HERE / "racy.f90", build(HERE / "racy.f90", "-fopenmp", "-Werror", *FORTRAN)
)
only_the_racy_twin_races(HERE / "racy.py", PYTHON, str(HERE / "racy.py"))

stencil = build(EXAMPLES / "stencil.c", "-lm", *INSTRUMENTED)
assert check(3, stencil, "100", "20") == []
assert check(3, build(EXAMPLES / "tasks.f90", *FORTRAN)) == []
assert check(3, PYTHON, str(EXAMPLES / "table.py")) == []
assert "(correct)" in run("run", *LAUNCH, "-n", "2", stencil, "100", "20")

outranked = run("check", *LAUNCH, "-n", "2", "--mca", "osc_shmwin_priority", "1", stencil, "9", "9")
assert "not covered: the window of stencil.c:" in outranked, outranked
