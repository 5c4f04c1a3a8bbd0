"""As puts.c."""

from array import array

from mpi4py import MPI

peer = 1 - MPI.COMM_WORLD.rank
win = MPI.Win.Allocate(400, 4, comm=MPI.COMM_WORLD)
if win.Get_info().Get("shmwin_version"):
    print("served by shmwin", flush=True)
win.Lock_all()
for i in range(100):
    win.Put(array("i", [i]), peer, (i, 1, MPI.INT))
    win.Flush(peer)
win.Unlock_all()
MPI.COMM_WORLD.Barrier()
assert list(memoryview(win.tomemory()).cast("i")) == list(range(100))
win.Free()
