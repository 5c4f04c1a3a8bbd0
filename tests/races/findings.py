"""Runs "shmwin check", and reads what it has found."""

import re
from dataclasses import dataclass
from pathlib import Path

from jobs import LAUNCH, marked, run, start

INSTRUMENTED = run("check", "--cflags").split() + run("check", "--libs").split()
FINDING = re.compile(
    r"^shmwin: ((?:note: )?[\w ]+?) (?:in |to )?the window (.*)\n((?:  .*\n)+)", re.MULTILINE
)
PARTY = re.compile(r"^  (\S+): rank .*?(?:called from (\S+?)(?:,.*)?)?$", re.MULTILINE)


@dataclass(frozen=True)
class Finding:
    kind: str  # "race", "note: false sharing" and so on
    where: str
    sites: frozenset[str]
    callers: frozenset[str]
    remedy: str


def parse(output: str) -> list[Finding]:
    return [
        Finding(
            kind,
            where,
            frozenset(site for site, _ in PARTY.findall(lines)),
            frozenset(caller for _, caller in PARTY.findall(lines)),
            lines.splitlines()[-1],
        )
        for kind, where, lines in FINDING.findall(output)
    ]


def report(ranks: int, *job: str, options: tuple[str, ...] = ()) -> str:
    """The output, which must agree with the exit status."""
    process = start("check", *options, *LAUNCH, "--bind-to", "none", "-n", str(ranks), *job)
    output = process.communicate()[0]
    kinds = [finding.kind for finding in parse(output)]
    has_failed = "deadlock" in output or any(not kind.startswith("note") for kind in kinds)
    assert process.returncode == (66 if has_failed else 0), output
    assert f"shmwin check: {kinds.count('race')} race" in output, output
    assert "not covered: " not in output, output
    return output


def check(ranks: int, *job: str, options: tuple[str, ...] = ()) -> list[Finding]:
    """The races and errors, without the notes."""
    found = parse(report(ranks, *job, options=options))
    return [finding for finding in found if not finding.kind.startswith("note")]


def sites(source: Path, mark: str) -> frozenset[str]:
    return frozenset(marked(source, mark))


def are_as_marked(found: list[Finding], source: Path, marks: set[str]) -> None:
    """There is a finding on just the lines of each mark, and no other."""
    seen = {finding.sites for finding in found}
    missed = [mark for mark in marks if sites(source, mark) not in seen]
    false = seen - {sites(source, mark) for mark in marks}
    assert not missed and not false, (source.name, missed, false)


def marks_in(source: Path) -> set[str]:
    return set(re.findall(r"@(\+?\w+)", source.read_text()))
