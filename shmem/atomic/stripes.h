// Striped locks that make accumulates to the same memory atomic with respect to each other.
//
// Every byte of a window has a key that all ranks agree on. Keys fall into granules, and granules
// hash to stripes; an element belongs to the granule of its first byte. An update usually owns the
// stripe, which costs one CPU atomic, and uses plain loads and stores. A stripe that keeps changing
// hands between one-element updates opens, and these then visit it: each announces itself on its
// rank's own cache line, checks that the stripe is open and uses a CPU atomic, so that none waits
// for another. An owner who finds the stripe open closes it and waits for the visitors to leave.
// Zeroed state is valid.
#pragma once

#include "shmem/base.h"

#include <stdatomic.h>

#define SHMWIN_GRANULE ((uintptr_t)16384)
#define SHMWIN_MOST_STRIPES 4096

// A stripe's state is "open" or the tag of the last owner's rank, with or without the bit "owned".
enum { SHMWIN_STRIPE_OWNED = 1, SHMWIN_STRIPE_OPEN = 2, SHMWIN_STRIPE_TAG = 4 };
enum { SHMWIN_HANDOVERS_TO_OPEN = 64 };

struct shmwin_stripe {
    alignas(SHMWIN_LINE) _Atomic uint32_t state;
    // Counts the one-element updates that took the stripe over from another rank, since the last
    // bulk update. Only the owner touches it.
    uint32_t handovers;
};

struct shmwin_visitor {
    alignas(SHMWIN_LINE) _Atomic uint32_t stripe; // 1 + the stripe being visited, or 0
    // Visits since the rank last owned a stripe for one element. Only a heuristic reads this.
    _Atomic uint16_t visits;
};

// One process's view of the shared state.
struct shmwin_stripes {
    struct shmwin_stripe *table;
    struct shmwin_visitor *self;
    uint64_t multiplier;
    uint32_t offset_mask;
    uint32_t tag;
    int ranks;
    struct shmwin_visitor *visitors;
};

// The shared state for a window of `window_bytes` in all.
size_t shmwin_stripes_bytes(int ranks, size_t window_bytes);
void shmwin_stripes_init(struct shmwin_stripes *stripes, void *shared, int ranks,
                         size_t window_bytes, int rank);

// Added to an offset or address in the memory of `rank`, gives its key. Keys need not be unique.
SHMWIN_INLINE uintptr_t shmwin_stripes_bias(int rank)
{
    // Ranks often update equal offsets. This step moves each rank 0.414 of the way round the table
    // of stripes, while each granule moves 0.618, so that neither near ranks nor near granules
    // collide.
    return (uintptr_t)rank * 26839 * SHMWIN_GRANULE;
}

SHMWIN_INLINE int shmwin_stripes_rank(const struct shmwin_stripes *stripes)
{
    return (int)(stripes->self - stripes->visitors);
}

// Fibonacci hashing, which spreads power-of-two strides too.
SHMWIN_INLINE struct shmwin_stripe *shmwin_stripes_stripe(const struct shmwin_stripes *stripes,
                                                          uintptr_t key)
{
    uint32_t offset =
        (uint32_t)(key / SHMWIN_GRANULE * stripes->multiplier >> 32) & stripes->offset_mask;
    return (struct shmwin_stripe *)(void *)((char *)stripes->table + offset);
}

SHMWIN_INLINE uint32_t shmwin_stripes_index(const struct shmwin_stripes *stripes, uintptr_t key)
{
    return (uint32_t)(shmwin_stripes_stripe(stripes, key) - stripes->table);
}

// Waits for the stripe and returns the state that it had. Whoever owns several at once takes them
// in ascending order.
uint32_t shmwin_stripes_own_index(const struct shmwin_stripes *stripes, uint32_t index);

// Owns a stripe that is closed and free, if its state is still `seen`.
SHMWIN_INLINE bool shmwin_stripe_seize(struct shmwin_stripe *stripe, uint32_t seen)
{
    // Acquires from the last owner's release.
    return atomic_compare_exchange_strong(&stripe->state, &seen, seen + SHMWIN_STRIPE_OWNED);
}

SHMWIN_INLINE void shmwin_stripe_release(struct shmwin_stripe *stripe, uint32_t state)
{
    // Pairs with the next owner's compare-and-swap, or with a visitor's check.
    atomic_store_explicit(&stripe->state, state, memory_order_release);
}

SHMWIN_INLINE uint32_t shmwin_stripe_peek(const struct shmwin_stripe *stripe)
{
    return atomic_load_explicit(&stripe->state, memory_order_relaxed);
}

// False if the stripe is owned, or open to visitors: either would take a wait.
SHMWIN_INLINE bool shmwin_stripe_try_own(struct shmwin_stripe *stripe)
{
    uint32_t seen = shmwin_stripe_peek(stripe);
    return !(seen & (SHMWIN_STRIPE_OWNED | SHMWIN_STRIPE_OPEN)) &&
           shmwin_stripe_seize(stripe, seen);
}

SHMWIN_INLINE struct shmwin_stripe *shmwin_stripes_own(const struct shmwin_stripes *stripes,
                                                       uintptr_t key)
{
    struct shmwin_stripe *stripe = shmwin_stripes_stripe(stripes, key);
    if (!shmwin_stripe_try_own(stripe))
        shmwin_stripes_own_index(stripes, (uint32_t)(stripe - stripes->table));
    return stripe;
}

// Leaves the stripe closed, and restarts the count of handovers that would open it.
SHMWIN_INLINE void shmwin_stripes_release(const struct shmwin_stripes *stripes,
                                          struct shmwin_stripe *stripe)
{
    stripe->handovers = 0;
    shmwin_stripe_release(stripe, stripes->tag);
}

// Releases a stripe that had the state `before`, after an update that a visit could have made.
void shmwin_stripes_release_single(const struct shmwin_stripes *stripes,
                                   struct shmwin_stripe *stripe, uint32_t before);

SHMWIN_INLINE void shmwin_stripes_leave(const struct shmwin_stripes *stripes)
{
    // Pairs with the owner's scan of the visitors.
    atomic_store_explicit(&stripes->self->stripe, 0, memory_order_release);
}

// False if the stripe is closed, or another thread of this rank is on a visit: then own the stripe.
// It is also false whenever the count of visits wraps, so that a stripe that is no longer contended
// closes again.
SHMWIN_INLINE bool shmwin_stripes_visit(const struct shmwin_stripes *stripes, uint32_t index)
{
    uint32_t nowhere = 0;
    uint16_t visits = atomic_load_explicit(&stripes->self->visits, memory_order_relaxed);
    if (SHMWIN_UNLIKELY(
            shmwin_stripe_peek(&stripes->table[index]) != SHMWIN_STRIPE_OPEN || !++visits ||
            !atomic_compare_exchange_strong(&stripes->self->stripe, &nowhere, index + 1)))
        return false;
    atomic_store_explicit(&stripes->self->visits, visits, memory_order_relaxed);
    // The owner closes and then scans; we announce and then check. One of us sees the other.
    if (SHMWIN_LIKELY(atomic_load(&stripes->table[index].state) == SHMWIN_STRIPE_OPEN))
        return true;
    shmwin_stripes_leave(stripes);
    return false;
}
