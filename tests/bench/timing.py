"""Runs rmabench on stock and on shmwin in turn."""

import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from catalogue import Row

SIDE = Path(__file__).resolve().with_name("side")
PROGRAM = Path("tests/bench/rmabench")
JOB_SECONDS = 300
TIMED_OUT = 124


class BenchmarkError(Exception):
    """A job failed, so there is no time to report."""


@dataclass(frozen=True)
class Timing:
    """Nanoseconds per repetition."""

    stock: float
    shmwin: float

    @property
    def ratio(self) -> float:
        return self.stock / self.shmwin


@dataclass(frozen=True)
class Method:
    build: Path
    rounds: int
    batch_ms: float


def run_job(method: Method, server: str, rows: list[Row]) -> list[float]:
    """Times rows that share a kind of window and a number of ranks."""
    kind, ranks = rows[0].kind, rows[0].ranks
    stock = "sm" if kind in ("shared", "allocate") else "rdma"
    osc = stock if server == "stock" else server
    command = ["timeout", "--foreground", "--kill-after=5", str(JOB_SECONDS)]
    command += [str(SIDE), osc, str(method.build), str(ranks)]
    command += [str(method.build / PROGRAM), server, kind, str(method.batch_ms)]
    command += [row.workload for row in rows]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    times = dict(line.partition(" ")[::2] for line in done.stdout.splitlines())
    if done.returncode:
        how = f"took over {JOB_SECONDS} s" if done.returncode == TIMED_OUT else "failed"
        where = next((row.workload for row in rows if row.workload not in times), "the end")
        raise BenchmarkError(f"{done.stderr}osc/{osc} {how} on a {kind} window, at {where}")
    return [float(times[row.workload]) for row in rows]


def measure(method: Method, rows: list[Row]) -> dict[Row, Timing]:
    """Each side's best round: on a shared machine whole rounds run slowly, so medians swing."""
    jobs: dict[tuple[str, int], list[Row]] = defaultdict(list)
    for row in rows:
        jobs[row.kind, row.ranks].append(row)
    times: dict[tuple[str, Row], list[float]] = defaultdict(list)
    for _ in range(method.rounds):
        for job in jobs.values():
            for server in ("stock", "shmwin"):
                for row, time in zip(job, run_job(method, server, job), strict=True):
                    times[server, row].append(time)
    return {row: Timing(min(times["stock", row]), min(times["shmwin", row])) for row in rows}
