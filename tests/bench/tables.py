"""Timings as tables, for a terminal or for Markdown."""

from collections.abc import Sequence
from statistics import geometric_mean

from catalogue import (
    COLLECTIVES,
    OPERATIONS,
    SWEEPS,
    SWEPT_KINDS,
    Row,
    collective,
    size_text,
    swept,
)
from timing import Timing

# Two measurements of one binary differ by about this much on a quiet machine.
NOISE = 0.05

Table = list[list[str]]


def significant(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def time_text(nanoseconds: float) -> str:
    if nanoseconds >= 999_500:
        return f"{significant(nanoseconds / 1e6)} ms"
    if nanoseconds >= 999.5:
        return f"{significant(nanoseconds / 1e3)} µs"
    return f"{significant(nanoseconds)} ns"


def ratio_text(ratio: float) -> str:
    return f"{significant(ratio)}x"


def by_row(timings: dict[Row, Timing]) -> Table:
    has_peers = any(len(timing.rivals) > 1 for timing in timings.values())
    table = [["operation", "window", "stock", "shmwin", "speed-up", "over the best", "which is"]]
    for row, timing in timings.items():
        times = [time_text(timing.time(side)) for side in ("stock", "shmwin")]
        ratios = map(ratio_text, (timing.ratio(), timing.least_ratio))
        table.append([row.title, row.kind, *times, *ratios, timing.best_rival])
    return table if has_peers else [line[:-2] for line in table]


def by_size(group: str, timings: dict[Row, Timing]) -> Table:
    """A sweep's speed-ups over the best of the other sides, a line for each size."""
    columns = [(operation, kind) for kind in SWEPT_KINDS for operation in OPERATIONS]
    table = [["size", *(f"{operation}, {kind}" for operation, kind in columns)]]
    for size in sorted({row.size for row in timings}):
        rows = (swept(group, operation, size, kind) for operation, kind in columns)
        table.append([size_text(size), *(ratio_text(timings[row].least_ratio) for row in rows)])
    return table


def of_collectives(timings: dict[Row, Timing]) -> Table:
    """Speed-ups over stock, and in brackets over a peer that beats stock."""

    def cell(timing: Timing) -> str:
        peer = "" if timing.best_rival == "stock" else f" ({ratio_text(timing.least_ratio)})"
        return ratio_text(timing.ratio()) + peer

    return [["size", *COLLECTIVES]] + [
        [size_text(size), *(cell(timings[collective(name, size)]) for name in COLLECTIVES)]
        for size in sorted({row.size for row in timings})
    ]


def of_group(group: str, timings: dict[Row, Timing]) -> Table:
    if group == "collectives":
        return of_collectives(timings)
    return by_size(group, timings) if group in SWEEPS else by_row(timings)


def render(table: Table, markdown: bool) -> str:
    """Aligned columns, with those that hold numbers set to the right."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    numeric = [all(cell[0].isdigit() for cell in column) for column in zip(*table[1:], strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = [
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(cells, widths, numeric, strict=True)
        ]
        return f"| {' | '.join(padded)} |" if markdown else "   ".join(padded)

    rule = [
        "-" * (width - 1) + (":" if right and markdown else "-")
        for width, right in zip(widths, numeric, strict=True)
    ]
    return "\n".join(map(line, [table[0], rule, *table[1:]]))


def verdict(what: str, timings: dict[Row, Timing]) -> list[str]:
    mean = geometric_mean(timing.least_ratio for timing in timings.values())
    behind = {row: timing for row, timing in timings.items() if timing.least_ratio < 1 - NOISE}
    behind_stock = sum(timing.ratio() < 1 - NOISE for timing in timings.values())
    lines = [
        f"{what}: {len(timings)} rows, with a geometric mean of {ratio_text(mean)} over the best "
        f"other side. More than {NOISE:.0%} behind it: {len(behind)}; behind stock: {behind_stock}."
    ]
    for row, timing in behind.items():
        ratios = (f"{ratio_text(timing.ratio(side))} of {side}" for side in sides_to_name(timing))
        lines.append(f"- {row.title}, {row.kind}: {', '.join(ratios)}")
    return lines


def sides_to_name(timing: Timing) -> list[str]:
    return list(dict.fromkeys((timing.best_rival, "stock")))


def class_of(row: Row) -> str:
    if row.is_collective:
        return "Collectives"
    if row.times_type_constructor:
        return "Scattered types that are used once"
    return "Opt-in settings" if row.is_opt_in else "Defaults"


def summary(timings: dict[Row, Timing]) -> str:
    classes: dict[str, dict[Row, Timing]] = {}
    for row, timing in timings.items():
        classes.setdefault(class_of(row), {})[row] = timing
    return "\n\n".join("\n".join(verdict(*item)) for item in classes.items())
