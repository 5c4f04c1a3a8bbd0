"""Runs one outside program on one side, and says what became of it."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
WITNESS = Path("tests/outside/witness.so")
WINDOWED = Path("tests/outside/windowed.so")
COMMAND = Path("osc_sm/tools/command/shmwin")
TIMED_OUT = (124, 137)
RACED = 66
TIMED_RUNS = 3


@dataclass(frozen=True)
class Case:
    """A program, and how its suite tells from the exit status and output that it passed."""

    name: str
    ranks: int
    command: Sequence[str]
    passed: Callable[[int, str], bool]
    seconds: int = 60
    stock: str = "sm,rdma"
    timed: bool = False
    hosts: str = ""  # a layout of tests/nodes/launch, if it runs on several
    needs_windows: bool = False  # on its communicators, for shmwin to serve their collectives


@dataclass(frozen=True)
class Outcome:
    problem: str  # empty if it passed
    seconds: float
    kinds: frozenset[str]  # of the windows that it opened
    log: Path


def install(*packages: str) -> None:
    subprocess.run([TESTS.parent / ".ci/need", *packages], check=True)


def problem_of(case: Case, status: int, output: str, strangers: set[str]) -> str:
    if strangers:
        return f"was served by {', '.join(sorted(strangers))}"
    if status in TIMED_OUT:
        return "timed out"
    if status == RACED:
        return "raced"
    return "" if case.passed(status, output) else "failed"


def hosts_launcher(case: Case, server: str, build: Path) -> list[str]:
    plugins = f"SHMWIN_PLUGIN_PATH={build}/osc_sm"
    mpirun = f"SHMWIN_MPIRUN={os.environ.get('MPIRUN', 'mpirun')}"
    settings = {
        "shmwin": ["OMPI_MCA_osc_shmwin_span_nodes=true"],
        "stock": ["OMPI_MCA_osc=^ucx,shmwin", "OMPI_MCA_mpool=^shmwin"],
    }[server]
    return ["env", plugins, mpirun, str(TESTS / "nodes/launch"), case.hosts, *settings]


def launcher(case: Case, server: str, build: Path) -> list[str]:
    """With the witness preloaded. Settings and the program follow."""
    witness = f"LD_PRELOAD={build / WITNESS}"
    if case.needs_windows:
        witness += f":{build / WINDOWED}"
    if case.hosts:
        return [*hosts_launcher(case, server, build), witness]
    if server == "check":
        options = f"--allow-run-as-root --oversubscribe -n {case.ranks} --mca pml ob1".split()
        return [str(build / COMMAND), "check", *options, "-x", witness, "env"]
    osc = case.stock if server == "stock" else server
    return [str(TESTS / "bench/side"), osc, str(build), str(case.ranks), witness]


def run_once(case: Case, server: str, build: Path, logs: Path, settings: Sequence[str]) -> Outcome:
    """Runs it on "stock", "shmwin" or under "check", in an empty directory."""
    log = logs / f"{re.sub(r'[^A-Za-z0-9=.-]+', '_', case.name)}.{server}.log"
    seconds_allowed = case.seconds * (10 if server == "check" else 1)
    with tempfile.TemporaryDirectory() as scratch, log.open("wb") as output:
        record = Path(scratch, "witness")
        record.touch()
        command = ["timeout", "--foreground", "--kill-after=10", str(seconds_allowed)]
        command += [*launcher(case, server, build), *settings, f"SHMWIN_WITNESS={record}"]
        command += case.command
        start = time.monotonic()
        status = subprocess.call(
            command,
            cwd=scratch,
            env={**os.environ, "TMPDIR": scratch},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        seconds = time.monotonic() - start
        windows = [line.split() for line in record.read_text().splitlines()]
    strangers = {witnessed for _, witnessed in windows} - {server.replace("check", "shmwin")}
    problem = problem_of(case, status, log.read_text(errors="replace"), strangers)
    return Outcome(problem, seconds, frozenset(kind for kind, _ in windows), log)


def run_case(case: Case, server: str, build: Path, logs: Path, settings: Sequence[str]) -> Outcome:
    """The first run that goes wrong, or else the fastest."""
    outcomes = []
    for _ in range(TIMED_RUNS if case.timed else 1):
        outcome = run_once(case, server, build, logs, settings)
        if outcome.problem:
            return outcome
        outcomes.append(outcome)
    return min(outcomes, key=lambda outcome: outcome.seconds)
