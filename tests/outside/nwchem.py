"""NWChem's coupled-cluster code, which reaches MPI's windows through Global Arrays and ARMCI."""

import re
from pathlib import Path

from job import Case, install

KINDS = {"allocate"}
INPUT = Path(__file__).resolve().with_name("water.nw")
ENERGY = -76.2400994796  # hartree
TOLERANCE = 1e-9


def passed(status: int, output: str) -> bool:
    found = re.search(r"CCSD total energy / hartree\s*=\s*(\S+)", output)
    return status == 0 and found is not None and abs(float(found[1]) - ENERGY) < TOLERANCE


def cases(cache: Path) -> list[Case]:
    install("nwchem-openmpi", "nwchem-data")
    program = ["nwchem.openmpi", str(INPUT)]
    allocating = ["OMP_NUM_THREADS=1", "ARMCI_USE_WIN_ALLOCATE=1", *program]
    creating = ["OMP_NUM_THREADS=1", "ARMCI_USE_WIN_ALLOCATE=0", *program]
    return [
        Case("water/allocated:2", 2, allocating, passed, seconds=900, stock="sm", timed=True),
        Case("water/created:2", 2, creating, passed, seconds=900, timed=True),
        Case("water/two-hosts:4", 4, allocating, passed, seconds=1800, hosts="1122"),
    ]
