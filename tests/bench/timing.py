"""Has all sides of a row run at once and take turns, so that a machine's drift moves them alike."""

import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import sample
from statistics import median

from catalogue import Row
from sides import Sides

JOB_SECONDS = 900
HOPELESS_NS, HOPELESS_RATIO = 5e6, 20
# The median of one launch is seldom off by this factor, so a greater lead needs no second look.
CLEAR_LEAD = 1.4

Turn = dict[str, float]  # nanoseconds per repetition, by side


class BenchmarkError(Exception):
    """A job failed, so there is no time to report."""


@dataclass(frozen=True)
class Timing:
    turns: list[Turn]

    def time(self, side: str) -> float:
        return median(turn[side] for turn in self.turns)

    def ratio(self, side: str = "stock") -> float:
        return median(turn[side] / turn["shmwin"] for turn in self.turns)

    @property
    def rivals(self) -> list[str]:
        return sorted(set(self.turns[0]).intersection(*self.turns) - {"shmwin"})

    @property
    def best_rival(self) -> str:
        return min(self.rivals, key=self.ratio)

    @property
    def least_ratio(self) -> float:
        return self.ratio(self.best_rival)

    def still_needs(self, side: str) -> bool:
        """Whether that side's further turns could change what is reported."""
        if not self.turns or side in ("shmwin", "stock"):
            return True
        return side in self.rivals and self.ratio(side) < CLEAR_LEAD * self.least_ratio


@dataclass(frozen=True)
class Method:
    sides: Sides
    launches: int
    rounds: int
    batch_ms: float
    surveyed: frozenset[Row] = frozenset()  # later launches leave these out if clearly ahead


@dataclass(frozen=True)
class Job:
    """A running rmabench, asleep between its turns."""

    side: str
    process: "subprocess.Popen[str]"
    fifos: list[int]

    def tell(self, word: str) -> None:
        for fifo in self.fifos:
            os.write(fifo, f"{word}\n".encode())

    def time(self, row: Row) -> float:
        assert self.process.stdout
        self.tell(row.workload)
        name, _, time = self.process.stdout.readline().partition(" ")
        if name != row.workload:
            raise BenchmarkError(f"{self.side} failed on a {row.kind} window, by {row.workload}")
        return float(time)


@contextmanager
def running(side: str, command: list[str], ranks: int) -> Iterator[Job]:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"turns.{rank}") for rank in range(ranks)]
        for path in paths:
            os.mkfifo(path)
        process = subprocess.Popen(
            ["timeout", "--kill-after=5", str(JOB_SECONDS), *command, f"{scratch}/turns"],
            env={**os.environ, "TMPDIR": scratch},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        job = Job(side, process, [os.open(path, os.O_RDWR) for path in paths])
        try:
            yield job
        finally:
            job.tell("end")
            process.communicate()
            for fifo in job.fifos:
                os.close(fifo)
        if process.returncode:
            raise BenchmarkError(f"{side} failed at its end")


def stays(side: str, turn: Turn) -> bool:
    """A peer that waits for a computing target takes seconds for one large operation."""
    hopeless = max(HOPELESS_NS, HOPELESS_RATIO * turn["stock"])
    return side in ("shmwin", "stock") or turn[side] < hopeless


def launch(method: Method, timings: dict[Row, Timing]) -> None:
    """Times rows that share their jobs. A row's first turn also prepares it, and does not count."""
    first = next(iter(timings))
    with ExitStack() as stack:
        jobs = [
            stack.enter_context(
                running(side, [*command, first.kind, str(method.batch_ms)], first.ranks)
            )
            for side, command in method.sides.commands(first).items()
            if any(timing.still_needs(side) for timing in timings.values())
        ]
        hopeless: dict[str, set[str]] = defaultdict(set)
        for row, timing in timings.items():
            out = hopeless[row.workload.partition(":")[0] if row.size else row.workload]
            playing = [job for job in jobs if job.side not in out and timing.still_needs(job.side)]
            opening = {job.side: job.time(row) for job in playing}
            out |= {side for side in opening if not stays(side, opening)}
            playing = [job for job in playing if job.side not in out]
            for _ in range(method.rounds):
                order = sample(playing, len(playing))  # no side always follows the same one
                timing.turns.append({job.side: job.time(row) for job in order})
        for job in jobs:  # so that they end side by side
            job.tell("end")


def is_settled(method: Method, row: Row, timing: Timing) -> bool:
    return row in method.surveyed and bool(timing.turns) and timing.least_ratio > CLEAR_LEAD


def time_first_window(side: str, command: list[str], row: Row) -> float:
    """A job has one first window, so every turn is a job of its own."""
    job = subprocess.run(
        ["timeout", "--kill-after=5", str(JOB_SECONDS), *command, row.kind, row.workload],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    )
    name, _, time = job.stdout.partition(" ")
    if job.returncode or name != row.workload:
        raise BenchmarkError(f"{side} failed on its first {row.kind} window")
    return float(time)


def measure(method: Method, rows: list[Row]) -> dict[Row, Timing]:
    """Jobs are launched several times, since one launch can be slow throughout."""
    alike: dict[tuple[str, int, bool, bool], list[Row]] = defaultdict(list)
    timings = {row: Timing([]) for row in rows}
    for row in rows:
        if not row.workload.startswith("first/"):
            alike[row.kind, row.ranks, row.bypass, row.defers].append(row)
            continue
        commands = method.sides.commands(row).items()
        timings[row].turns.extend(
            {side: time_first_window(side, command, row) for side, command in commands}
            for _ in range(method.launches * method.rounds)
        )
    for some in [*alike.values()] * method.launches:
        if unsettled := {r: timings[r] for r in some if not is_settled(method, r, timings[r])}:
            launch(method, unsettled)
    return timings
