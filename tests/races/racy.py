"""Both ranks put to one word; with an argument, without a message between them."""

import sys

from mpi4py import MPI

world, word = MPI.COMM_WORLD, bytes(8)
win = MPI.Win.Allocate(8, comm=world)
win.Lock_all()
if world.rank == 1 and not sys.argv[1:]:
    world.recv()
win.Put(word, 0)  # @race
win.Flush(0)
if world.rank == 0 and not sys.argv[1:]:
    world.send("done", 1)
win.Unlock_all()
win.Free()
