#!/usr/bin/env python3
"""Each racy twin gives just its race, and no clean one any. usage: twins.py SHMWIN [RUNS]"""

import os
import re
import shutil
import sys
from pathlib import Path

from findings import INSTRUMENTED, are_as_marked, check, marks_in, report, sites
from jobs import LAUNCH, SCRATCH, build, run

SOURCE = Path(__file__).resolve().with_name("twins.c")
MARKS = marks_in(SOURCE)
STRICT = ("--strict",)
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


def verdicts_are_right(program: str, is_instrumented: bool, kind: str) -> None:
    options = STRICT if is_instrumented else ()
    assert check(3, program, kind, "clean", options=options) == []
    marks = {mark for mark in MARKS if is_instrumented or mark[0] != "+"}
    if kind != "shared":
        marks -= ONLY_SHARED
    found = {each.sites: each for each in check(3, program, kind, "racy", options=options)}
    sampled = {sites(SOURCE, mark) for mark in MARKS - marks}  # some of which may be found too
    are_as_marked([found[key] for key in found.keys() - sampled], SOURCE, marks)
    for mark in marks & MISSING.keys():
        assert re.search(MISSING[mark], found[sites(SOURCE, mark)].remedy), mark
    where = found[sites(SOURCE, "derived_types")].where
    assert kind == "dynamic" or where.endswith("target 2, bytes 3 to 3"), where


def races_can_be_suppressed(program: str) -> None:
    marks = ["fences", "one_origin", "misaligned", "which_root"]
    first = [min(sites(SOURCE, mark)) for mark in marks]
    lines = [f"\ufeff{first[0]}", "# a comment", "", f"  {first[1]} \r", f"{first[2]}  # why"]
    lines += [f"  {first[3]}: rank 0 puts", "other.c:1"]
    (SCRATCH / "some").write_text("\n".join(lines), encoding="utf-8")
    (SCRATCH / "all").write_text("twins.c:*\n")
    output = report(3, program, "allocate", "racy", options=("--suppress", "some"))
    assert "shmwin: race" in output and not any(f"{site}: " in output for site in first), output
    assert re.findall(r"some:(\d+): the pattern (\S+)", output) == [("7", '"other.c:1"')], output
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
