#!/usr/bin/env python3
"""The verdicts on threads.c, with each OpenMP, and on threads.cpp. usage: threads.py SHMWIN"""

import os
import shutil
import subprocess
from pathlib import Path

from findings import INSTRUMENTED, are_as_marked, check, marks_in
from jobs import ENVIRONMENT, SCRATCH, build, run

HERE = Path(__file__).resolve().parent
ENVIRONMENT["OMP_WAIT_POLICY"] = "passive"


def verdicts_are_right(source: Path, *flags: str) -> None:
    program = build(source, *flags)
    assert check(2, program, options=("--strict",)) == []
    are_as_marked(check(2, program, "racy"), source, marks_in(source))


def has_openmp(compiler: str) -> bool:
    command = [compiler, "-fopenmp", "-xc", "-", "-o", str(SCRATCH / "empty")]
    return subprocess.run(command, input=b"int main(void) {}", check=False).returncode == 0


verdicts_are_right(HERE / "threads.c", "-fopenmp", *INSTRUMENTED)
verdicts_are_right(HERE / "threads.cpp", *INSTRUMENTED)
if (clang := shutil.which("clang-14") or shutil.which("clang")) and has_openmp(clang):
    os.environ["OMPI_CC"] = clang
    verdicts_are_right(
        HERE / "threads.c", "-fopenmp", *run("check", "--cflags", "--libs", clang).split()
    )
