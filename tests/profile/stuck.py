#!/usr/bin/env python3
"""A rank that waits too long says once for whom, and keeps waiting. usage: stuck.py SHMWIN"""

import re
from pathlib import Path

from jobs import LAUNCH, build, run, start

SLOW = build(Path(__file__).resolve().with_name("slow.c"))


def job(ranks: int, seconds: str, cause: str) -> list[str]:
    return [
        "run",
        *LAUNCH,
        "-n",
        str(ranks),
        "--mca",
        "osc_shmwin_stuck_after",
        seconds,
        SLOW,
        cause,
    ]


def expect(output: str, *patterns: str) -> None:
    for pattern in patterns:
        assert len(re.findall(pattern, output)) == 1, f"{pattern} in\n{output}"


def a_cycle_through_two_windows_is_a_deadlock() -> None:
    process = start(*job(4, "2", "deadlock"))
    assert process.stdout
    output = "".join(process.stdout.readline() for _ in range(4))
    assert process.poll() is None, output
    process.terminate()
    process.communicate()
    expect(
        output,
        r"lock on window \(unnamed\), rank 0: .* rank 1 to unlock target 3; "
        r".* 0 waits for 1 waits for 0",
        r"lock on window halo, rank 1: .* rank 0 to unlock target 3; this is a deadlock",
        r"lock_all on window halo, rank 2: .* for rank 0 to unlock; it keeps waiting",
        r"fence on window \(unnamed\), rank 3: .* for ranks 0, 1, 2 to arrive; it keeps waiting",
    )


def groups_name_who_is_missing() -> None:
    expect(
        run(*job(3, " 1 ", "slow_groups")),
        r"MPI_Win_wait on window halo, rank 0: has waited 1 s for rank 1 to call MPI_Win_complete",
        r"MPI_Win_start on window halo, rank 2: has waited 1 s for rank 0 to call MPI_Win_post",
    )
    assert run(*job(3, "0", "slow_groups")) == ""


a_cycle_through_two_windows_is_a_deadlock()
groups_name_who_is_missing()
