#!/usr/bin/env python3
"""Random small programs, against happens-before as a graph. usage: generated.py SHMWIN [SEED]

A program has a race exactly if the checker reports one, and each reported pair is one.
"""

import itertools
import random
import sys
from dataclasses import dataclass, field

from findings import INSTRUMENTED, check
from jobs import SCRATCH, build

RANKS, PROGRAMS, STEPS, BYTES = 3, 300, 14, 24
CALLS = {
    "put": "MPI_Put(ones, {size}, MPI_BYTE, {target}, {at}, {size}, MPI_BYTE, win);",
    "get": "MPI_Get(got[{line}], {size}, MPI_BYTE, {target}, {at}, {size}, MPI_BYTE, win);",
    "add": "MPI_Accumulate(ones, {size}, MPI_INT8_T, {target}, {at}, {size}, MPI_INT8_T, "
    "MPI_SUM, win);",
    "store": "memset(base + {target} * BYTES + {at}, 1, {size});",
    "load": "memcpy(got[{line}], base + {target} * BYTES + {at}, {size});",
}
FRAME = """#include <mpi.h>
#include <string.h>
#define W MPI_COMM_WORLD
int main(void) {{ enum {{ BYTES = {bytes} }}; static char ones[BYTES], got[99999][BYTES];
char *base; int rank, x = 0, y; MPI_Win win; MPI_Init(0, 0); MPI_Comm_rank(W, &rank);"""
OPEN = """MPI_Win_allocate_shared(BYTES, 1, MPI_INFO_NULL, W, &base, &win); base -= rank * BYTES; \
MPI_Win_lock_all(0, win);"""
CLOSE = "MPI_Win_unlock_all(win); MPI_Barrier(W); MPI_Win_free(&win);"


@dataclass
class Access:
    kind: str
    rank: int
    target: int
    span: range
    place: str
    begin: int
    end: int | None  # the event by which it is complete


@dataclass
class Program:
    """Events are numbers; each has the set of those that come before it."""

    before: list[set[int]] = field(default_factory=list)
    latest: dict[int, int] = field(default_factory=dict)
    fences: list[tuple[int, int]] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)

    def event(self, rank: int, *causes: int) -> int:
        direct = {*causes, *([self.latest[rank]] if rank in self.latest else [])}
        self.before.append(direct.union(*(self.before[cause] for cause in direct)))
        self.latest[rank] = len(self.before) - 1
        return self.latest[rank]

    def flow(self, sources: list[int], sinks: list[int]) -> None:
        causes = [self.event(rank) for rank in sources]
        for rank in sinks:
            self.event(rank, *causes)

    def flush(self, rank: int, target: int, is_local: bool) -> None:
        event = self.event(rank)
        self.fences.append((rank, event))
        for access in self.accesses:
            is_due = (access.rank, access.target, access.end) == (rank, target, None)
            if is_due and (access.kind == "get" or not is_local):
                access.end = event

    def precedes(self, a: Access, b: Access) -> bool:
        if a.kind == "store" and b.kind in ("store", "load") and a.rank != b.rank:
            return any(
                (ours, theirs) == (a.rank, b.rank)
                and a.begin in self.before[first]
                and first in self.before[second]
                and second in self.before[b.begin]
                for (ours, first), (theirs, second) in itertools.product(self.fences, repeat=2)
            )
        return a.end in self.before[b.begin]

    def races(self) -> set[frozenset[str]]:
        return {
            frozenset((a.place, b.place))
            for a, b in itertools.combinations(self.accesses, 2)
            if a.target == b.target
            and set(a.span) & set(b.span)
            and not ({a.kind, b.kind} <= {"get", "load"} or a.kind == b.kind == "add")
            and not (self.precedes(a, b) or self.precedes(b, a))
        }


def add_access(program: Program, rng: random.Random, line: int) -> str:
    kind, rank, target = rng.choice(list(CALLS)), rng.randrange(RANKS), rng.randrange(2)
    at = rng.randrange(BYTES)
    size = rng.randint(1, BYTES - at)
    event = program.event(rank)
    end = event if kind in ("load", "store") else None
    span = range(at, at + size)
    program.accesses.append(Access(kind, rank, target, span, f"generated.c:{line}", event, end))
    text = CALLS[kind].format(size=size, target=target, at=at, line=line)
    if rng.random() < 0.8:
        is_local = rng.random() < 0.2
        program.flush(rank, target, is_local)
        text += f" MPI_Win_flush{'_local' * is_local}({target}, win);"
    return f"if (rank == {rank}) {{ {text} }}"


def add_order(program: Program, rng: random.Random) -> str:
    everyone, (a, b) = list(range(RANKS)), rng.sample(range(RANKS), 2)
    message = f"if (rank == {a}) MPI_Send(&x, 1, MPI_INT, {b}, 0, W); "
    message += f"if (rank == {b}) MPI_Recv(&y, 1, MPI_INT, {a}, 0, W, MPI_STATUS_IGNORE);"
    sources, sinks, text = rng.choice(
        [
            (everyone, everyone, "MPI_Barrier(W);"),
            ([a], everyone, f"MPI_Bcast(&x, 1, MPI_INT, {a}, W);"),
            (everyone, [a], f"MPI_Reduce(&x, &y, 1, MPI_INT, MPI_SUM, {a}, W);"),
            ([a], [b], message),
        ]
    )
    program.flow(sources, sinks)
    if rng.random() < 0.7:
        program.fences += [(rank, program.event(rank)) for rank in everyone]
        text += " MPI_Win_sync(win);"
    return text


def main(seed: int) -> None:
    rng, lines, programs = random.Random(seed), FRAME.format(bytes=BYTES).splitlines(), []
    for _ in range(PROGRAMS):
        programs.append(program := Program())
        lines.append(OPEN)
        for _ in range(STEPS):
            is_access = rng.random() < 0.4
            line = len(lines) + 1
            lines.append(add_access(program, rng, line) if is_access else add_order(program, rng))
        lines.append(CLOSE)
    source = SCRATCH / "generated.c"
    source.write_text("\n".join([*lines, "return MPI_Finalize(); }"]))
    program_file = build(source, "-O0", *INSTRUMENTED)
    found = {finding.sites for finding in check(RANKS, program_file, options=("--strict",))}
    racy = [races for program in programs if (races := program.races())]
    assert PROGRAMS / 5 < len(racy) < PROGRAMS * 4 / 5, len(racy)
    assert not (false := found.difference(*racy)), (seed, false)
    assert not (missed := [races for races in racy if not races & found]), (seed, missed)


main(int(sys.argv[2]) if sys.argv[2:] else 1)
