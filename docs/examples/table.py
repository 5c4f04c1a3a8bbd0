"""One NumPy table shared by all ranks of a node: it takes memory once, however many read it."""

import sys

import numpy as np
from mpi4py import MPI

ROWS, COLUMNS = 2000, 1000

node = MPI.COMM_WORLD.Split_type(MPI.COMM_TYPE_SHARED)

# Rank 0 asks for all the memory, and every rank wraps it in an array.
size = ROWS * COLUMNS * 8 if node.rank == 0 else 0
window = MPI.Win.Allocate_shared(size, 8, comm=node)
memory, _ = window.Shared_query(0)
table = np.frombuffer(memory, dtype=np.int64).reshape(ROWS, COLUMNS)

# Each rank fills its share of a multiplication table.
window.Fence()
mine = slice(node.rank, ROWS, node.size)
table[mine] = np.outer(np.arange(1, ROWS + 1)[mine], np.arange(1, COLUMNS + 1))
window.Fence()

# Each rank reads all of it.
total = int(table.sum())
expected = ROWS * (ROWS + 1) // 2 * (COLUMNS * (COLUMNS + 1) // 2)

if node.rank == 0:
    print(f"{node.size} ranks share one table of {table.nbytes // 10**6} MB with the sum {total}")
    hints = window.Get_info()
    version = hints.Get("shmwin_version")
    hints.Free()
    print("window served by", f"shmwin {version}" if version else "another component")

del table  # the array must not outlive the window
window.Free()
node.Free()
if total != expected:
    sys.exit(f"the sum should be {expected}")
