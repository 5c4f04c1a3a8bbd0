// The call site in the program: the stack from the first frame that is neither ours, Open MPI's nor
// a binding's.
#pragma once

#include <stdint.h>

// A site of the journal, for the MPI call that this thread is in.
uint32_t shmwin_caller(void);

// The same, but it leaves out all frames below the one that has this return address. In a signal
// handler, give the interrupted instruction's address plus one.
uint32_t shmwin_caller_from(uintptr_t return_address);
