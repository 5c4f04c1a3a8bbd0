"""Timings as tables, for a terminal or for Markdown."""

from collections.abc import Sequence
from statistics import geometric_mean

from catalogue import OPERATIONS, SWEPT_KINDS, SWEPT_SIZES, Row, contiguous, size_text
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
    return [
        ["operation", "window", "stock", "shmwin", "speed-up"],
        *(
            [row.title, row.kind, time_text(t.stock), time_text(t.shmwin), ratio_text(t.ratio)]
            for row, t in timings.items()
        ),
    ]


def by_size(timings: dict[Row, Timing]) -> Table:
    """The sweep's speed-ups, a line for each size."""
    columns = [(operation, kind) for kind in SWEPT_KINDS for operation in OPERATIONS]
    table = [["size", *(f"{operation}, {kind}" for operation, kind in columns)]]
    for size in SWEPT_SIZES:
        ratios = (timings[contiguous(operation, size, kind)].ratio for operation, kind in columns)
        table.append([size_text(size), *map(ratio_text, ratios)])
    return table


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


def summary(timings: dict[Row, Timing]) -> str:
    mean = geometric_mean(timing.ratio for timing in timings.values())
    behind = {row: timing for row, timing in timings.items() if timing.ratio < 1 - NOISE}
    lines = [
        f"Geometric mean of {len(timings)} speed-ups: {ratio_text(mean)}. "
        f"Behind stock by more than {NOISE:.0%}: {len(behind) or 'none'}."
    ]
    lines += [f"- {row.title}, {row.kind}: {ratio_text(t.ratio)}" for row, t in behind.items()]
    return "\n".join(lines)
