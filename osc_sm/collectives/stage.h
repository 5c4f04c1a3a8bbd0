// One buffer of a collective, in the terms of shmem/. A buffer on a GPU is replaced by a packed
// copy, so that ranks take the same steps whatever memory each of them brings.
#pragma once

#include "osc_sm/runtime/datatype/typemap.h"

// The caller fills in the first four members, and may not move the stage while it is open.
struct shmwin_stage {
    const void *address;
    size_t count;
    MPI_Datatype type;
    int blocks; // of `count` items each; only the output of an allgather has more than one

    struct shmwin_buffer buffer; // the first block
    ptrdiff_t stride;            // from one block to the next

    struct shmwin_typemap typemap;
    ptrdiff_t extent; // of a block in the caller's memory
    char *copy;
};

enum { SHMWIN_NO_BLOCK = -1 };

// `read_block` is the one whose bytes the collective reads. Returns an MPI class; close the stage
// in any case.
int shmwin_stage_open(struct shmwin_stage *stage, bool may_be_on_device, int read_block);

// Returns `status`, unless the bytes that the collective has written cannot be copied back.
int shmwin_stage_close(struct shmwin_stage *stage, bool is_written, int status);
