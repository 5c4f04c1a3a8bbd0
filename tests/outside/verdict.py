"""Judges shmwin's outcome by stock's and by the list of exceptions."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path

from job import Case, Outcome

EXCEPTIONS = tomllib.loads(Path(__file__).with_name("exceptions.toml").read_text())
# Best runs of one program still differ by about this much.
NOISE = 0.10


class Verdict(Enum):
    PASSED = "ok"
    EXCUSED = "excused"
    FAILED = "FAIL"


@dataclass(frozen=True)
class Excuse:
    reason: str
    settings: Sequence[str]


def excuse_for(suite: str, case: Case) -> Excuse | None:
    for entry in EXCEPTIONS.get(suite, ()):
        if any(fnmatchcase(case.name, pattern) for pattern in entry["tests"]):
            return Excuse(" ".join(entry["reason"].split()), entry.get("settings", ()))
    return None


def judge(
    case: Case, stock: Outcome | None, ours: Outcome, excuse: Excuse | None
) -> tuple[Verdict, str]:
    """The verdict, and a remark if it needs one."""
    stock_passed = stock is not None and not stock.problem
    if ours.problem:
        if excuse and not excuse.settings and not stock_passed:
            return Verdict.EXCUSED, excuse.reason
        return Verdict.FAILED, f"see {ours.log}"
    if case.timed and stock and stock_passed and ours.seconds > stock.seconds * (1 + NOISE):
        return Verdict.FAILED, "slower than on stock"
    if excuse and excuse.settings:
        return Verdict.EXCUSED, f"with {' '.join(excuse.settings)}: {excuse.reason}"
    return Verdict.PASSED, ""
