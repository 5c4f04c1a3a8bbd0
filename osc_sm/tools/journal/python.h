// The line of a Python script that has called mpi4py, from the interpreter's stable interface.
#pragma once

#include <stdint.h>

// A site of the journal, or 0. The caller must hold no lock.
uint32_t shmwin_python_caller(void);
