#!/usr/bin/env python3
"""The verdicts on sharing.c, and the notes. usage: sharing.py SHMWIN"""

from pathlib import Path

from findings import INSTRUMENTED, are_as_marked, marks_in, parse, report, sites
from jobs import build

SOURCE = Path(__file__).resolve().with_name("sharing.c")
KINDS = {
    "false_sharing": "note: false sharing",
    "past_the_end": "access outside",
    "before_the_start": "access outside",
    "flush_without_lock": "misuse of epochs",
    "after_free": "access after MPI_Win_free",
    "freed_memory": "operation on freed memory",
}

program = build(SOURCE, *INSTRUMENTED)
clean = report(2, program)
assert parse(clean) == [] and clean.count("note: ") == 1, clean
assert all(site in clean for site in sites(SOURCE, "worse_later")), clean
strict = parse(report(2, program, options=("--strict",)))
are_as_marked(strict, SOURCE, {"worse_later"})
assert "MPI_Win_sync" in strict[0].remedy, strict

found = parse(report(2, program, "racy"))
are_as_marked(found, SOURCE, marks_in(SOURCE))
for mark in marks_in(SOURCE):
    kinds = {finding.kind for finding in found if finding.sites == sites(SOURCE, mark)}
    assert kinds == {KINDS.get(mark, "race")}, (mark, kinds)

lines = enumerate(SOURCE.read_text().splitlines(), 1)
callers = {f"sharing.c:{number}" for number, line in lines if line.endswith(" caller")}
of_helper = [each.callers & callers for each in found if each.sites == sites(SOURCE, "helper")]
assert sorted(sorted(each) for each in of_helper) == [[each] for each in sorted(callers)], of_helper
