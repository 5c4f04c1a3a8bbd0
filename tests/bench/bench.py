#!/usr/bin/env python3
"""Times shmwin beside Open MPI's own components and prints the speed-ups.

Both sides run one binary, in turn, with the component forced: osc/sm is stock for shared windows,
osc/rdma for the others. Every job proves who served its window and checks the data it moved.
MPIRUN names another launcher; OMPI_MCA_ variables reach both sides.
"""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path

import tables
from catalogue import GROUPS, Row
from plot import sweep_svg
from timing import PROGRAM, BenchmarkError, Method, Timing, measure

ROUNDS, BATCH_MS = 5, 4.0
QUICK_ROUNDS, QUICK_BATCH_MS = 1, 0.5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a Meson build directory, with tests enabled")
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="one short round: a rough picture")
    parser.add_argument("--rounds", type=int, help=f"runs of each side (default: {ROUNDS})")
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
    rounds = f"the best of {method.rounds} rounds" if method.rounds > 1 else "one round"
    return (
        f"{model}, {len(os.sched_getaffinity(0))} CPUs, Linux {platform.release().split('-')[0]}, "
        f"Open MPI {mpi.rpartition(' ')[2]}; {rounds}."
    )


def main() -> None:
    arguments = parse_arguments()
    rounds, batch_ms = (QUICK_ROUNDS, QUICK_BATCH_MS) if arguments.quick else (ROUNDS, BATCH_MS)
    method = Method(arguments.build.resolve(), arguments.rounds or rounds, batch_ms)
    print(conditions(method), flush=True)
    everything: dict[Row, Timing] = {}
    for group in arguments.groups:
        timings = measure(method, GROUPS[group])
        everything |= timings
        table = tables.by_size(timings) if group == "sweep" else tables.by_row(timings)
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
    except (BenchmarkError, OSError) as error:
        sys.exit(str(error))
