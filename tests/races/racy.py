"""Races in Python if it has an argument: of two puts, and of NumPy arrays in a shared window."""

import sys
import tempfile

import numpy as np
from mpi4py import MPI

world, word, is_clean = MPI.COMM_WORLD, bytes(8), not sys.argv[1:]
win = MPI.Win.Allocate(8, comm=world)
win.Lock_all()
if world.rank == 1 and is_clean:
    world.recv()
win.Put(word, 0)  # @puts
win.Flush(0)
if world.rank == 0 and is_clean:
    world.send("done", 1)
win.Unlock_all()
win.Free()

win = MPI.Win.Allocate_shared(0 if world.rank else 8 * 5000, 8, comm=world)
table = np.frombuffer(win.Shared_query(0)[0])
if world.rank == 0:
    table[:] = np.arange(1, 5001) / 7  # @fill
if is_clean:
    world.Barrier()
if world.rank == 1:
    assert table.sum() >= 0  # @fill
world.Barrier()

with tempfile.TemporaryFile(buffering=0) as file:
    file.write(bytes(table.nbytes))
    file.seek(0)
    if world.rank == 0:
        assert file.readinto(table) == table.nbytes  # @file
if is_clean:
    world.Barrier()
if world.rank == 1:
    assert table.sum() >= 0  # @file
world.Barrier()

table[world.rank :: 2] += 1  # each its own elements, on the same pages
win.Free()
