#!/usr/bin/env python3
"""Times shmwin beside Open MPI's own components, or beside four MPIs, and prints the speed-ups.

The sides take turns of a few milliseconds, and a speed-up is the median over those turns. Stock is
osc/sm for allocated and shared windows, and osc/rdma for the others. Every job proves who served
its window and checks the data it moved. MPIRUN names another launcher; OMPI_MCA_ variables reach
all sides.
"""

import argparse
import os
import platform
import subprocess
import sys
from dataclasses import replace
from itertools import chain
from pathlib import Path

import tables
from catalogue import GROUPS, SURVEYS, SWEPT_SIZES
from plot import sweep_svg
from sides import PROGRAM, Sides
from timing import BenchmarkError, Method, measure

LAUNCHES, ROUNDS, BATCH_MS = 3, 3, 1.0
QUICK_BATCH_MS, QUICK_SIZES = 0.2, (0, *SWEPT_SIZES[::6])
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a Meson build directory, with tests enabled")
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="one short round: a rough picture")
    parser.add_argument("--rounds", type=int, help=f"turns in a launch (default: {ROUNDS})")
    parser.add_argument("--peers", action="store_true", help="add Open MPI 5, MPICH and Intel MPI")
    parser.add_argument("--markdown", action="store_true", help="print Markdown")
    parser.add_argument("--plot", type=Path, help="the sweep's picture (default: BUILD/sweep.svg)")
    arguments = parser.parse_intermixed_args()
    arguments.groups = list(dict.fromkeys(arguments.groups or GROUPS))
    if unknown := [group for group in arguments.groups if group not in GROUPS]:
        parser.error(f"there is no group {unknown[0]!r}; choose from {', '.join(GROUPS)}")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if arguments.plot and "sweep" not in arguments.groups:
        parser.error("--plot needs the group sweep")
    if arguments.plot and not arguments.plot.parent.is_dir():
        parser.error(f"there is no directory {arguments.plot.parent} for the plot")
    if not (arguments.build / PROGRAM).is_file():
        parser.error(f"there is no {arguments.build / PROGRAM}: build it first, with tests enabled")
    return arguments


def output_of(*command: str) -> str:
    english = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, env=english, capture_output=True, text=True).stdout


def conditions(method: Method) -> str:
    cpu = dict(line.partition(":")[::2] for line in output_of("lscpu").splitlines())
    model = cpu.get("Model name", platform.machine()).strip()
    mpi = output_of(os.environ.get("MPIRUN", "mpirun"), "--version").partition("\n")[0]
    rounds = f"medians of {method.launches} x {method.rounds} turns"
    return (
        f"{model}, {len(os.sched_getaffinity(0))} CPUs, Linux {platform.release().split('-')[0]}, "
        f"Open MPI {mpi.rpartition(' ')[2]}; {rounds}."
    )


def main() -> None:
    arguments = parse_arguments()
    sides = Sides(arguments.build.resolve(), CACHE / "shmwin/peers" if arguments.peers else None)
    if sides.peers:
        sides.install_peers()
    method = Method(sides, LAUNCHES, arguments.rounds or ROUNDS, BATCH_MS)
    if arguments.quick:
        method = Method(sides, 1, arguments.rounds or 1, QUICK_BATCH_MS)
    print(conditions(method), flush=True)
    wanted = {
        group: [row for row in GROUPS[group] if not arguments.quick or row.size in QUICK_SIZES]
        for group in arguments.groups
    }
    surveyed = frozenset(row for group in SURVEYS for row in GROUPS[group])
    rows = list(dict.fromkeys(chain(*wanted.values())))
    everything = measure(replace(method, surveyed=surveyed), rows)
    for group, some in wanted.items():
        timings = {row: everything[row] for row in some}
        table = tables.of_group(group, timings)
        print(f"\n{'### ' if arguments.markdown else ''}{group.capitalize()}\n")
        print(tables.render(table, arguments.markdown), flush=True)
        if group == "sweep":
            picture = arguments.plot or arguments.build / "sweep.svg"
            picture.write_text(sweep_svg(timings), encoding="utf-8")
            print(f"\nThe sweep is drawn in {picture}", file=sys.stderr)
    print(f"\n{tables.summary(everything)}")


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
