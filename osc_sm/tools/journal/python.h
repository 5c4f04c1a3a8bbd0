// The line of a Python script that has called mpi4py, from the interpreter's C interface.
#pragma once

#include <stdint.h>

// A site of the journal, or 0. The caller must hold no lock.
uint32_t shmwin_python_caller(void);

// The same from the middle of any code, where waiting for the interpreter's lock could deadlock.
// It is 0 if another thread may hold that lock.
uint32_t shmwin_python_caller_if_free(void);
