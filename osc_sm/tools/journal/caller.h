// The call site in the program: the stack from the first frame that belongs to none of shmwin, Open
// MPI and its bindings.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A site of the journal, for the MPI call that this thread is in.
uint32_t shmwin_caller(void);

// The same from within a collective. False if it is not the program that has called MPI_Barrier or
// its like, but Open MPI or shmwin that needs a collective for some other call.
bool shmwin_caller_of_collective(uint32_t *site);

// The same, but it leaves out all frames below the one that has this return address. In a signal
// handler, give the interrupted instruction's address plus one.
uint32_t shmwin_caller_from(uintptr_t return_address);
