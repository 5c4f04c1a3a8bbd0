#!/usr/bin/env python3
"""The verdicts on unchanged.c, which is built without flags. usage: unchanged.py SHMWIN"""

from pathlib import Path

from findings import are_as_marked, check, marks_in, report, sites
from jobs import build

SOURCE = Path(__file__).resolve().with_name("unchanged.c")

program = build(SOURCE)
clean = report(2, program, "clean")
assert clean.startswith("shmwin check: loads and stores were only sampled"), clean
assert "0 races on 2 ranks among" in clean and "error" not in clean, clean
assert not any(f"{site}:" in clean for site in sites(SOURCE, "innocent")), clean

found = check(2, program, "racy")
unseen = [finding for finding in found if not finding.sites]
assert [finding.kind for finding in unseen] == ["access outside"], found
seen = [finding for finding in found if finding.sites]
are_as_marked(seen, SOURCE, marks_in(SOURCE) - {"deadlock", "innocent"})

stuck = report(2, "--mca", "osc_shmwin_stuck_after", "1", program, "clean", "deadlock")
assert "no loads and stores were seen" in stuck, stuck
receive, barrier = sorted(sites(SOURCE, "deadlock"))
assert f"{receive}: rank 0 waits in MPI_Recv" in stuck, stuck
assert f"{barrier}: rank 1 waits in MPI_Barrier" in stuck, stuck
