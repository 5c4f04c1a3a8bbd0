"""The Fortran coarray tests that Debian ships, compiled, with OpenCoarrays."""

import sys
from collections.abc import Iterator
from pathlib import Path

from job import Case, install

KINDS = {"allocate", "create", "dynamic"}
PROGRAMS = "*/open-coarrays/openmpi/bin/OpenCoarrays-*-tests/*"
# The first prefix that fits a test's name gives its number of images.
IMAGES = {
    "issue-511": 1,
    "issue-488": 8,
    "issue-493": 8,
    "async_comp_alloc_2": 2,
    "async_comp_alloc": 6,
    "teams_coarray": 5,
    "teams_subset": 3,
    "team_number": 8,
    "sync_image_ring": 3,
    "sync": 8,
    "duplicate_syncimages": 8,
    "atomics": 8,
    "allocate_as_barrier_proc": 8,
    "source-alloc": 8,
    "co_broadcast_alloc_mixed": 2,
    "co_": 4,
    "random_init": 4,
    "get_with_vector_index": 4,
    "allocatable_p2p_event_post": 4,
    "static_event_post": 3,
    "sendget": 3,
    "strided_sendget": 3,
    "issue-422-send-get": 3,
    "convert-before-put": 3,
    "get_communicator": 3,
    "asynchronous_hello_world": 3,
    "": 2,
}
ARGUMENTS = {"issue-488-multi-dim-cobounds": [["true"], ["false"]]}
# Failed images need an MPI with fault tolerance, which Debian's OpenCoarrays is not built for.
UNSUPPORTED = ("image_fail", "image_status")


def passed(status: int, output: str) -> bool:
    return status == 0 and "test passed" in output.lower()


def cases_of(program: Path) -> Iterator[Case]:
    images = next(count for prefix, count in IMAGES.items() if program.name.startswith(prefix))
    for arguments in ARGUMENTS.get(program.name, [[]]):
        name = " ".join([f"{program.name}:{images}", *arguments])
        yield Case(name, images, [str(program), *arguments], passed)


def cases(cache: Path) -> list[Case]:
    install("libcoarrays-openmpi-dev")
    programs = sorted(Path("/usr/lib").glob(PROGRAMS))
    if not programs:
        sys.exit(f"OpenCoarrays' tests are not at /usr/lib/{PROGRAMS}")
    supported = [program for program in programs if not program.name.startswith(UNSUPPORTED)]
    return [case for program in supported for case in cases_of(program)]
