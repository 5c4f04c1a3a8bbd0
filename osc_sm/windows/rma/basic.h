// The small path of put and get: the same items of a basic type on both sides.
#pragma once

#include "osc_sm/runtime/host/datatype.h"
#include "osc_sm/windows/window/hot.h"
#include "shmem/data/copy.h"

// False unless the items are within reach.
SHMWIN_INLINE bool shmwin_find_basic(const struct shmwin_hot *hot,
                                     const struct shmwin_target *target, shmwin_count count,
                                     MPI_Datatype type, ptrdiff_t disp, size_t *bytes, char **far)
{
    uintptr_t offset;
    if (!shmwin_basic_bytes(type, count, bytes) ||
        !shmwin_reach(hot, target, disp, 0, *bytes, &offset))
        return false;
    *far = shmwin_address_in(target, offset);
    return true;
}

SHMWIN_NOINLINE static int shmwin_copy_long_basic(void *to, const void *from, size_t bytes)
{
    shmwin_copy_long(to, from, bytes);
    return MPI_SUCCESS;
}

// Its only call is a tail call, so that the caller needs no stack frame.
SHMWIN_INLINE int shmwin_copy_basic(void *to, const void *from, size_t bytes)
{
    if (SHMWIN_UNLIKELY(bytes != 8) && bytes > SHMWIN_SHORT_COPY)
        return shmwin_copy_long_basic(to, from, bytes);
    shmwin_copy(to, from, bytes);
    return MPI_SUCCESS;
}
