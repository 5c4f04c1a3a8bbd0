"""Rank 1 is late for each fence."""

import time

from mpi4py import MPI

win = MPI.Win.Allocate(8, comm=MPI.COMM_WORLD)
for _ in range(20):
    time.sleep(0.02 * MPI.COMM_WORLD.rank)
    win.Fence()  # @late
win.Free()
