// The vector of one kernel set. The file that includes this defines:
//   WIDTH   the bytes in a vector
//   TARGET  the attribute that enables the instructions
#pragma once

#include "shmem/base.h"

typedef char vector __attribute__((vector_size(WIDTH)));
typedef char unaligned_vector __attribute__((vector_size(WIDTH), aligned(1), may_alias));

typedef void vector_store(uintptr_t to, vector value);

TARGET SHMWIN_INLINE vector load(uintptr_t from)
{
    return *(const unaligned_vector *)from;
}

TARGET SHMWIN_INLINE void store(uintptr_t to, vector value)
{
    *(unaligned_vector *)to = value;
}
