"""Draws the sweep as SVG: a panel for each operation and kind of window, on logarithmic axes."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, floor, log10

from catalogue import OPERATIONS, SWEPT_KINDS, SWEPT_SIZES, Row, size_text, swept
from timing import Timing

WIDTH, HEIGHT = 240, 190  # of a panel's plotting area
LEFT, TOP, ACROSS, DOWN = 56, 70, 290, 255  # the first panel's corner, and the steps to the next
STOCK, SHMWIN, GRID, INK = "#d55e00", "#0072b2", "#e2e2e2", "#333"
LABELLED_SIZES = (8, 1 << 10, 128 << 10, 32 << 20)
CALLS = {"allocate": "MPI_Win_allocate", "create": "MPI_Win_create"}


@dataclass(frozen=True)
class Axes:
    """Places sizes and rates in a panel; the rates span whole powers of ten."""

    lowest: int
    highest: int

    def x(self, size: int) -> float:
        return WIDTH * log10(size / SWEPT_SIZES[0]) / log10(SWEPT_SIZES[-1] / SWEPT_SIZES[0])

    def y(self, rate: float) -> float:
        return HEIGHT * (self.highest - log10(rate)) / (self.highest - self.lowest)


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def line(points: list[tuple[float, float]], colour: str) -> str:
    style = {GRID: "", SHMWIN: ' stroke-width="2"'}.get(
        colour, ' stroke-width="2" stroke-dasharray="5 3"'
    )
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}"{style}/>'


def grid(axes: Axes) -> Iterator[str]:
    for power in range(axes.lowest, axes.highest + 1):
        y = axes.y(10.0**power)
        yield line([(0, y), (WIDTH, y)], GRID)
        yield text(-6, y + 4, f"{10.0**power:g}", "end")
    for size in LABELLED_SIZES:
        x = axes.x(size)
        yield line([(x, 0), (x, HEIGHT)], GRID)
        yield text(x, HEIGHT + 18, size_text(size))


def rates(timings: dict[Row, Timing], operation: str, kind: str) -> dict[str, dict[int, float]]:
    """Bytes per nanosecond, which is GB/s, at each size, by the colour of the side."""
    sizes = sorted({row.size for row in timings})
    by_size = {size: timings[swept("sweep", operation, size, kind)] for size in sizes}
    return {
        STOCK: {size: size / timing.time(timing.best_rival) for size, timing in by_size.items()},
        SHMWIN: {size: size / timing.time("shmwin") for size, timing in by_size.items()},
    }


def panels(timings: dict[Row, Timing], kind: str, top: int) -> Iterator[str]:
    """One kind's panels side by side, on one scale."""
    curves = {operation: rates(timings, operation, kind) for operation in OPERATIONS}
    every = (curve for pair in curves.values() for curve in pair.values())
    powers = [log10(rate) for curve in every for rate in curve.values()]
    axes = Axes(floor(min(powers)), ceil(max(powers)))
    for column, (operation, pair) in enumerate(curves.items()):
        yield f'<g transform="translate({LEFT + column * ACROSS} {top})">'
        yield text(WIDTH / 2, -10, f"{operation}, {CALLS[kind]}")
        yield from grid(axes)
        for colour, curve in pair.items():
            yield line([(axes.x(size), axes.y(rate)) for size, rate in curve.items()], colour)
        yield "</g>"


def sweep_svg(timings: dict[Row, Timing]) -> str:
    width, height = LEFT + len(OPERATIONS) * ACROSS - 15, TOP + len(SWEPT_KINDS) * DOWN - 30
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'font-family="sans-serif" font-size="12" fill="{INK}">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(LEFT, 26, "GB/s by size of one operation and its flush; higher is better", "start"),
    ]
    for x, name, colour in ((width - 240, "shmwin", SHMWIN), (width - 120, "best other", STOCK)):
        parts += [line([(x, 22), (x + 30, 22)], colour), text(x + 36, 26, name, "start")]
    for index, kind in enumerate(SWEPT_KINDS):
        parts += panels(timings, kind, TOP + index * DOWN)
    return "\n".join([*parts, "</svg>", ""])
