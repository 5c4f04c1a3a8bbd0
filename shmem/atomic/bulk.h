// Accumulates of any number of elements, in any layout. They own the stripe of each element that
// they touch, so that fetching and updating an element is one step for all who use the same
// stripes. An element belongs to the granule of its first byte.
#pragma once

#include "shmem/data/cursor.h"
#include "shmem/data/element.h"

struct shmwin_stripes;

struct shmwin_update {
    enum shmwin_op op; // REPLACE, NO_OP, or one that the type has
    enum shmwin_type type;
    struct shmwin_stripes *stripes; // NULL if the caller already keeps all others out
    uintptr_t key_bias;             // added to a target address, gives its key for the stripes
};

// Advances the cursors by `bytes`, a whole number of elements. `result` gets the old values unless
// it is NULL; with NO_OP, `origin` is not used. A cursor may hold pairs with or without their gaps.
void shmwin_update_bulk(const struct shmwin_update *update, struct shmwin_cursor *target,
                        struct shmwin_cursor *origin, struct shmwin_cursor *result, size_t bytes);

// The same for C arrays of `count` elements, in which pairs have their gaps. A derived datatype
// that is one run is such an array only if the element's size is its extent.
void shmwin_update_run(const struct shmwin_update *update, void *target, const void *origin,
                       void *result, size_t count);

// The same for one strip of whole elements without gaps, whose operands lie `origin_stride` apart.
void shmwin_update_strip(const struct shmwin_update *update, const struct shmwin_strip *target,
                         uintptr_t origin, ptrdiff_t origin_stride);
