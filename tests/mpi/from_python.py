"""Shared and created windows through mpi4py, which asks for MPI_THREAD_MULTIPLE."""

import unittest

import numpy as np
from mpi4py import MPI

WORLD = MPI.COMM_WORLD
NEXT = (WORLD.rank + 1) % WORLD.size
PREVIOUS = (WORLD.rank - 1) % WORLD.size


class Windows(unittest.TestCase):
    def adopt(self, win: MPI.Win) -> MPI.Win:
        info = win.Get_info()
        self.assertIn("shmwin_version", info)
        info.Free()
        self.addCleanup(win.Free)
        return win

    def test_ranks_fill_one_shared_table(self) -> None:
        size = 8 * WORLD.size if WORLD.rank == 0 else 0
        win = self.adopt(MPI.Win.Allocate_shared(size, 8, comm=WORLD))
        memory, unit = win.Shared_query(0)
        self.assertEqual((len(memory), unit), (8 * WORLD.size, 8))
        table = np.frombuffer(memory, dtype=np.float64)
        table[WORLD.rank] = WORLD.rank / 2
        win.Fence()
        self.assertEqual(table.tolist(), [rank / 2 for rank in range(WORLD.size)])

    def test_put_reaches_a_numpy_array(self) -> None:
        array = np.zeros(1000, dtype=np.int32)
        sent = np.arange(10, dtype=np.int32) + WORLD.rank
        win = self.adopt(MPI.Win.Create(array, array.itemsize, comm=WORLD))
        win.Fence()
        win.Put(sent, NEXT, target=(500, 10, MPI.INT))
        win.Fence()
        self.assertEqual(array[500:510].tolist(), list(range(PREVIOUS, PREVIOUS + 10)))
        self.assertFalse(array[:500].any() or array[510:].any())

    def test_range_error_is_an_exception(self) -> None:
        win = self.adopt(MPI.Win.Allocate(8, comm=WORLD))
        win.Lock(NEXT)
        with self.assertRaises(MPI.Exception) as caught:
            win.Put(bytearray(9), NEXT)
        win.Unlock(NEXT)
        self.assertEqual(caught.exception.Get_error_class(), MPI.ERR_RMA_RANGE)


if __name__ == "__main__":
    unittest.main()
