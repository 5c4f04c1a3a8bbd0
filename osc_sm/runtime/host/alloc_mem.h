// What the host remembers of MPI_Alloc_mem.
#pragma once

#include <stdbool.h>

// Whether MPI_Alloc_mem has returned this address, and the block has not been freed.
bool shmwin_host_is_from_alloc_mem(void *address);
