#!/usr/bin/env python3
"""Races in Fortran and Python, and none in the examples. usage: languages.py SHMWIN"""

from pathlib import Path

from findings import INSTRUMENTED, are_as_marked, check, marks_in, report
from jobs import ENVIRONMENT, LAUNCH, build, run

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "docs/examples"
FORTRAN = run("check", "--cflags", "--libs", "gfortran").split()
PYTHON = "/usr/bin/python3"


def only_the_racy_twin_races(source: Path, *job: str) -> None:
    assert check(2, *job) == []
    are_as_marked(check(2, *job, "racy"), source, marks_in(source))


for name in "cc", "mpic++", "/opt/clang/bin/g++-13", "x86_64-conda-linux-gnu-gcc", " GCC":
    assert run("check", "--cflags", name) == run("check", "--cflags", "gcc"), name
for name in "icc", "ifort", "pgcc", "ccomp", "/opt/gcc/bin/nvcc":
    assert f'not "{name}"' in run("check", "--cflags", name, status=2)
ENVIRONMENT["OMPI_CC"] = "clang-14"
assert run("check", "--cflags", "mpicc") == run("check", "--cflags", "clang")
assert run("check", "--cflags", "mpif90") == run("check", "--cflags", "gfortran")
del ENVIRONMENT["OMPI_CC"]

fortran = build(HERE / "racy.f90", "-fopenmp", "-Werror", *FORTRAN)
only_the_racy_twin_races(HERE / "racy.f90", fortran)
only_the_racy_twin_races(HERE / "racy.py", PYTHON, str(HERE / "racy.py"))
only_the_racy_twin_races(HERE / "unchanged.f90", build(HERE / "unchanged.f90"))

stencil = build(EXAMPLES / "stencil.c", "-lm", *INSTRUMENTED)
assert check(3, stencil, "100", "20") == []
assert check(3, build(EXAMPLES / "tasks.f90", *FORTRAN)) == []
table = report(3, PYTHON, str(EXAMPLES / "table.py"))
assert "0 races" in table and "only sampled" in table and "--cflags" not in table, table
assert "(correct)" in run("run", *LAUNCH, "-n", "2", stencil, "100", "20")

outranked = run("check", *LAUNCH, "-n", "2", "--mca", "osc_shmwin_priority", "1", stencil, "9", "9")
assert "not covered: the window of stencil.c:" in outranked, outranked
