// Where the program has called MPI: the first frame that is neither ours, Open MPI's nor a
// binding's.
#pragma once

#include <stdint.h>

// A site of the journal. It takes some nanoseconds for one that it has seen before.
uint32_t shmwin_caller(void);
