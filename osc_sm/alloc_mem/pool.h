// The pool behind MPI_Alloc_mem. It serves only between these two calls, so Open MPI's transports,
// which choose their memory earlier, never get it.
#pragma once

void shmwin_alloc_mem_start(void);
void shmwin_alloc_mem_stop(void);
