"""The tests of RMA and of collectives in Debian's MPICH source package, built against Open MPI."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from job import Case, install

KINDS = {"shared", "allocate", "create", "dynamic"}
RMA = ("rma", "errors/rma", "threads/rma")
BUILT = "built-rma-coll"
# The datatype tests repeat with counts up to 16 million, which take hours and gigabytes.
LARGEST_COUNT = 10_000
CONFIGURE = (
    "./configure",
    "CFLAGS=-O1",
    # The suite's datatype generator calls MPI-1 functions, which libmpi has but mpi.h hides.
    "CPPFLAGS=-DOMPI_OMIT_MPI1_COMPAT_DECLS=0",
    "--enable-strictmpi",
    "--enable-threads=multiple",
    "--disable-cxx",
    "--disable-fortran",
    "--disable-shared",
    "--disable-dependency-tracking",
)


def source_lines() -> str:
    """deb-src lines for the archives that MPICH's binary packages come from."""
    versions = subprocess.check_output(["apt-cache", "madison", "mpich"], text=True)
    archives = re.findall(r"\| (\S+) (\S+)/(\S+) \S+ Packages$", versions, re.MULTILINE)
    if not archives:
        sys.exit("apt knows no package mpich: run apt-get update")
    return "".join(f"deb-src {uri} {suite} {component}\n" for uri, suite, component in archives)


def download(into: Path) -> Path:
    """Fetches the source with lists of its own, so that the system's apt is left as it is."""
    if os.geteuid() == 0:
        shutil.chown(into, "_apt")  # root's apt downloads as this user
    (into / "lists/partial").mkdir(parents=True)
    (into / "sources.list").write_text(source_lines())
    apt = ["apt-get", "-qq", "-o", f"Dir::Etc::SourceList={into}/sources.list"]
    apt += ["-o", "Dir::Etc::SourceParts=-", "-o", f"Dir::State::Lists={into}/lists"]
    apt += ["-o", f"Dir::Cache={into}"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "source", "--download-only", "mpich"], cwd=into, check=True)
    return next(into.glob("mpich_*.orig.tar.*z"))


def build(tree: Path, tarball: Path | None) -> None:
    print(f"Building MPICH's tests in {tree}", file=sys.stderr)
    shutil.rmtree(tree, ignore_errors=True)
    tree.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        unpack = ["tar", "-xf", str(tarball or download(Path(scratch))), "--strip-components=3"]
        subprocess.run([*unpack, "--wildcards", "*/test/mpi/*"], cwd=tree, check=True)
    mpicc = os.environ.get("MPICC", "mpicc")
    steps = [[*CONFIGURE, f"CC={mpicc}", f"MPICC={mpicc}"]]
    steps += [["make", f"-j{os.cpu_count()}", "-C", d] for d in ("dtpools", "util", *RMA)]
    steps += [["make", "-C", "rma", "aint", "aint_collattach"]]  # listed, but not built by default
    with (tree / "build.log").open("w") as log:
        for step in steps:
            if subprocess.call(step, cwd=tree, stdout=log, stderr=log):
                sys.exit(f"MPICH's tests did not build: see {log.name}")
        # Some call functions of MPI 4 that Open MPI 4.1 lacks. Those are left out.
        subprocess.call(["make", "-k", "-j2", "-C", "coll"], cwd=tree, stdout=log, stderr=log)
    (tree / BUILT).touch()


def passed(status: int, output: str) -> bool:
    return status == 0 and "No Errors" in output and not re.search(r"Found \d+ errors", output)


def listed(tree: Path, listing: Path) -> Iterator[Case]:
    """A list's lines are: program, ranks, then options such as arg=ARGUMENT."""
    for line in listing.read_text().splitlines():
        if not (words := line.partition("#")[0].split()):
            continue
        program = listing.parent / words[0]
        arguments = [word.removeprefix("arg=") for word in words if word.startswith("arg=")]
        if any(int(count) > LARGEST_COUNT for count in re.findall(r"arg=-count=(\d+)", line)):
            continue
        name = " ".join([f"{program.relative_to(tree)}:{words[1]}", *arguments])
        yield Case(name, int(words[1]), [str(program), *arguments], passed)


def cases_in(cache: Path, directories: Sequence[str]) -> list[Case]:
    named = os.environ.get("MPICH_TARBALL")
    tarball = Path(named).resolve(strict=True) if named else None
    tree = cache / (tarball.name.partition(".tar")[0] if tarball else "mpich")
    if not (tree / BUILT).exists():
        install("g++", "make", "xz-utils")  # configure wants a C++ compiler even without C++ tests
        build(tree, tarball)
    listings = [tree / d / name for d in directories for name in ("testlist", "testlist.dtp")]
    return [case for listing in listings if listing.exists() for case in listed(tree, listing)]


def cases(cache: Path) -> list[Case]:
    return cases_in(cache, RMA)


def collective_cases(cache: Path) -> list[Case]:
    """With every reduction served. Lists repeat a test with MPICH's own settings; once will do."""
    every_reduction = "OMPI_MCA_osc_shmwin_collectives=all"
    return [
        replace(case, command=[every_reduction, *case.command], needs_windows=True)
        for case in {case.name: case for case in cases_in(cache, ["coll"])}.values()
        if Path(case.command[0]).exists()
    ]
