"""Runs "shmwin check", and reads what it has found."""

import re
from dataclasses import dataclass

from jobs import LAUNCH, run, start

INSTRUMENTED = run("check", "--cflags").split() + run("check", "--libs").split()
FINDING = re.compile(r"^shmwin: race (.*)\n  (\S+): .*\n  (\S+): .*\n  (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Finding:
    where: str
    places: frozenset[str]
    missing: str


def check(ranks: int, *job: str, options: tuple[str, ...] = ()) -> list[Finding]:
    process = start("check", *options, *LAUNCH, "--bind-to", "none", "-n", str(ranks), *job)
    output = process.communicate()[0]
    found = [Finding(m[1], frozenset(m.group(2, 3)), m[4]) for m in FINDING.finditer(output)]
    assert process.returncode == (66 if found else 0), output
    assert f"shmwin check: {len(found)} race" in output and "not covered: " not in output, output
    return found
