#!/usr/bin/env python3
"""The profile tells how a window's pages were used. usage: pages.py SHMWIN"""

import mmap
from pathlib import Path
from typing import Any

from jobs import build, marked, profile

SOURCE = Path(__file__).resolve().with_name("table.c")
TABLE = build(SOURCE)
BYTES = 64 << 20


def look_at(*job: str) -> tuple[str, Any, dict[str, Any]]:
    screen, figures = profile(*job)
    (window,) = figures["windows"]
    assert window["served"] == 2, screen
    causes = ("one_rank_touched_first", "small_pages", "untouched_pieces")
    advice = {it["cause"]: it for it in figures["advice"] if it["cause"] in causes}
    assert all([it["place"]] == marked(SOURCE, "table") for it in advice.values()), screen
    return screen, window["pages"], advice


screen, pages, advice = look_at(TABLE, "one_fills")
assert (pages["bytes"], pages["touched_bytes"], pages["used_bytes"]) == (BYTES, BYTES, 2 * BYTES)
assert pages["reason"] in screen and "in page faults" in screen and pages["fault_ns"] > 0, screen
if "there is one NUMA node" in screen:
    assert advice["one_rank_touched_first"]["rank"] == 1, screen
    assert "shmwin_placement=interleave" in advice["one_rank_touched_first"]["remedy"], screen
assert "untouched_pieces" not in advice, screen

two_nodes = build(SOURCE, str(SOURCE.with_name("two_nodes.c")), "-rdynamic")
screen, pages, advice = look_at(two_nodes, "one_fills")
assert pages["numa_nodes"] == [
    {"node": 0, "used_bytes": 0, "users": 1},
    {"node": 1, "used_bytes": 2 * BYTES, "users": 1},
]
assert "pages 100% on 1; users 1 on 0, 1 on 1; 50% of the use is remote" in screen, screen
assert "its pages lie on one NUMA node" in advice["one_rank_touched_first"]["finding"], screen

screen, _, advice = look_at("--mca", "osc_shmwin_placement", "interleave", TABLE, "one_fills")
assert "one_rank_touched_first" not in advice, screen

screen, pages, advice = look_at(TABLE, "no_huge_pages")
assert (pages["page_bytes"], pages["huge_bytes"]) == (mmap.PAGESIZE, 0), screen
assert list(advice) == ["small_pages"], screen
assert "PR_SET_THP_DISABLE" in advice["small_pages"]["remedy"], screen

screen, pages, advice = look_at(TABLE, "each_allocates")
if mmap.PAGESIZE <= 16 << 10:
    assert list(advice) == ["untouched_pieces"] and "64 KiB in all" in screen, screen

screen, pages, advice = look_at(TABLE, "unused")
assert "untouched_pieces" not in advice, screen
