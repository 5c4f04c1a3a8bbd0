#!/usr/bin/env python3
"""Each racy twin gives just its race, and no clean one any. usage: twins.py SHMWIN [RUNS]"""

import os
import re
import shutil
import sys
from pathlib import Path

from findings import INSTRUMENTED, check
from jobs import LAUNCH, SCRATCH, build, marked, run

SOURCE = Path(__file__).resolve().with_name("twins.c")
MARKS = set(re.findall(r"@(\+?\w+)", SOURCE.read_text()))
ONLY_SHARED = {"+store_and_load", "+no_sync", "+c11_flag", "+volatile_flag", "+posix_mutex"}
MISSING = {
    "one_origin": "a flush between",
    "barrier_without_flush": "a flush",
    "far_apart_in_time": "a barrier",
    "shared_locks": "exclusive lock|a flush",
    "unlike_types": "one datatype",
    "buffer_changed": "local flush",
    "false_no_check": "MPI_MODE_NOCHECK",
    "+no_sync": "MPI_Win_sync",
}


def places(mark: str) -> frozenset[str]:
    return frozenset(marked(SOURCE, mark))


def verdicts_are_right(program: str, is_instrumented: bool, kind: str) -> None:
    assert check(3, program, kind, "clean") == []
    marks = {mark for mark in MARKS if is_instrumented or mark[0] != "+"}
    if kind != "shared":
        marks -= ONLY_SHARED
    found = {finding.places: finding for finding in check(3, program, kind, "racy")}
    missed = [mark for mark in marks if places(mark) not in found]
    false = found.keys() - set(map(places, marks))
    assert not missed and not false, (kind, is_instrumented, missed, false)
    for mark in marks & MISSING.keys():
        assert re.search(MISSING[mark], found[places(mark)].missing), found[places(mark)]
    where = found[places("derived_types")].where
    assert kind == "dynamic" or where.endswith("target 2, bytes 3 to 3"), where


def races_can_be_suppressed(program: str) -> None:
    (SCRATCH / "one").write_text(f"# a comment\n\n  {min(places('fences'))} \r\n")
    (SCRATCH / "all").write_text("twins.c:*\n")
    found = check(3, program, "shared", "racy", options=("--suppress", "one"))
    assert found and places("fences") not in {finding.places for finding in found}
    assert check(3, program, "shared", "racy", options=("--suppress=all",)) == []
    assert "absent" in run("check", "--suppress", "absent", program, status=2)


plain, instrumented = build(SOURCE), build(SOURCE, *INSTRUMENTED)
for _ in range(int(sys.argv[2]) if sys.argv[2:] else 1):
    for window in ("shared", "allocate", "create", "dynamic"):
        verdicts_are_right(plain, False, window)
        verdicts_are_right(instrumented, True, window)
races_can_be_suppressed(plain)
assert "nothing was checked" in run("check", *LAUNCH, "-n", "1", "true", status=1)
if clang := shutil.which("clang-14") or shutil.which("clang"):
    os.environ["OMPI_CC"] = clang
    flags = run("check", "--cflags", "--libs", clang).split()
    verdicts_are_right(build(SOURCE, "-Werror", *flags), True, "shared")
