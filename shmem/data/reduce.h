// Reductions of many elements. Nothing here is atomic: shmem/atomic/bulk.h adds that.
#ifndef SHMWIN_DATA_REDUCE_H
#define SHMWIN_DATA_REDUCE_H

#include "shmem/data/element.h"

// Combines `count` blocks of the origin into as many of the target. A block is `size` bytes of
// packed elements (see combine.h), at any alignment.
typedef void shmwin_reducer(uintptr_t target, ptrdiff_t target_stride, uintptr_t origin,
                            ptrdiff_t origin_stride, size_t size, size_t count);

// The fastest reducer on this CPU. NULL for REPLACE, NO_OP and an op that the type does not have.
shmwin_reducer *shmwin_reducer_for(enum shmwin_op op, enum shmwin_type type);

#endif
