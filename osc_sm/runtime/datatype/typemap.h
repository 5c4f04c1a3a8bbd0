// Where the bytes of `count` items of an MPI datatype lie.
#pragma once

#include "osc_sm/runtime/host/datatype.h"
#include "shmem/data/buffer.h"

// A description of up to this many entries is flattened anew by each call. That is cheaper than a
// cache, above all for a type that is built, used once and freed.
enum { SHMWIN_TYPEMAP_STEPS = 16 };

// Lives on the caller's stack, and may not move while `buffer` is in use.
struct shmwin_typemap {
    struct shmwin_buffer buffer; // of the items at address 0
    struct shmwin_span span;     // of the bytes touched; {0, 0} if none

    struct shmwin_plan plan;
    struct shmwin_step steps[SHMWIN_TYPEMAP_STEPS];
    int32_t entries[SHMWIN_TYPEMAP_STEPS * SHMWIN_PLAN_LISTED];
};

// The slow half of the next function.
int shmwin_typemap_plan(struct shmwin_typemap *typemap, MPI_Datatype type);

// Returns MPI_SUCCESS, MPI_ERR_RMA_RANGE if the size or an offset overflows, or MPI_ERR_NO_MEM.
SHMWIN_INLINE int shmwin_typemap_init(struct shmwin_typemap *typemap, MPI_Datatype type,
                                      size_t count)
{
    struct shmwin_buffer *buffer = &typemap->buffer;
    *buffer = (struct shmwin_buffer){.items = count};
    typemap->span = (struct shmwin_span){0, 0};
    if (__builtin_mul_overflow(count, shmwin_datatype_size(type), &buffer->bytes) ||
        buffer->bytes > PTRDIFF_MAX)
        return MPI_ERR_RMA_RANGE;
    if (buffer->bytes == 0)
        return MPI_SUCCESS;
    if (!shmwin_datatype_is_run(type, count))
        return shmwin_typemap_plan(typemap, type);
    typemap->span.low = shmwin_datatype_start(type);
    buffer->address = (uintptr_t)typemap->span.low;
    return __builtin_add_overflow(typemap->span.low, buffer->bytes, &typemap->span.high)
               ? MPI_ERR_RMA_RANGE
               : MPI_SUCCESS;
}
