// Where the bytes of `count` items of an MPI datatype lie.
#ifndef SHMWIN_DATATYPE_TYPEMAP_H
#define SHMWIN_DATATYPE_TYPEMAP_H

#include "osc_sm/datatype/plan_cache.h"
#include "osc_sm/host/host.h"
#include "shmem/data/cursor.h"

// A description of up to this many entries is flattened anew by each call. That is cheaper than a
// cache, above all for a type that is built, used once and freed.
enum { SHMWIN_TYPEMAP_STEPS = 12 };

// Lives on the caller's stack, and may not move.
struct shmwin_typemap {
    size_t bytes;
    struct shmwin_span span; // of the bytes touched, from the buffer's address; {0, 0} if none

    size_t count;
    const struct shmwin_plan *plan; // NULL for one run
    struct shmwin_plan own;
    struct shmwin_step steps[SHMWIN_TYPEMAP_STEPS];
    int32_t entries[SHMWIN_TYPEMAP_STEPS * SHMWIN_PLAN_LISTED];
};

// Whether the items are one ascending run. It starts at the buffer plus `super.true_lb`. The flag
// NO_GAPS is no help: it stays set when an empty member at the end of a struct widens the extent.
SHMWIN_INLINE bool shmwin_typemap_is_run(const ompi_datatype_t *datatype, size_t count)
{
    const opal_datatype_t *type = &datatype->super;
    return SHMWIN_LIKELY(type->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS) &&
           (SHMWIN_LIKELY((size_t)type->ub - (size_t)type->lb == type->size) || count == 1);
}

// Returns MPI_SUCCESS, MPI_ERR_RMA_RANGE if the size or an offset overflows, or MPI_ERR_NO_MEM.
int shmwin_typemap_open(struct shmwin_typemap *layout, ompi_datatype_t *datatype, size_t count);

// The cursor is valid as long as the layout.
SHMWIN_INLINE void shmwin_typemap_cursor(const struct shmwin_typemap *layout, uintptr_t base,
                                         struct shmwin_cursor *cursor)
{
    if (layout->plan)
        shmwin_cursor_start(cursor, layout->plan, base, layout->count);
    else
        shmwin_cursor_run(cursor, base + (uintptr_t)layout->span.low, layout->bytes);
}

// Copies the bytes of `from`, which are no more than those of `to`. Two sides with the same
// datatype and count are fastest as one layout, given twice.
void shmwin_typemap_copy(const struct shmwin_typemap *to, uintptr_t to_base,
                         const struct shmwin_typemap *from, uintptr_t from_base);

#endif
