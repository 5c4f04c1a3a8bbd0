// Keeps one-element CPU atomics and bulk updates of the same memory apart.
//
// Every byte of a window has a key that all ranks agree on. Keys fall into granules, and granules
// hash to stripes; an element belongs to the granule of its first byte. A bulk update owns the
// stripe and uses plain loads and stores. A one-element update visits it: it announces itself on
// its rank's own line, checks that the stripe is open and uses a CPU atomic. An owner who finds the
// stripe open closes it and waits for the visitors to leave. It stays closed until some one-element
// updates in a row have had to own it, so that this scan is rare. Zeroed state is valid.
#ifndef SHMWIN_ATOMIC_GUARD_H
#define SHMWIN_ATOMIC_GUARD_H

#include "shmem/base.h"

#include <stdatomic.h>

#define SHMWIN_GRANULE ((uintptr_t)16384)
#define SHMWIN_MOST_STRIPES 4096

// A stripe's state: 0 is open, the low bit is "owned", and the rest counts down to reopening.
enum { SHMWIN_STRIPE_OPEN = 0, SHMWIN_STRIPE_OWNED = 1, SHMWIN_STRIPE_CREDIT = 2 };
enum { SHMWIN_STRIPE_CLOSED = 64 * SHMWIN_STRIPE_CREDIT };

struct shmwin_stripe {
    alignas(SHMWIN_LINE) _Atomic uint32_t state;
};

struct shmwin_visitor {
    alignas(SHMWIN_LINE) _Atomic uint32_t stripe; // its index + 1, or 0
};

// One process's view of the shared state.
struct shmwin_guard {
    struct shmwin_stripe *stripes;
    struct shmwin_visitor *self;
    unsigned hash_shift;
    int ranks;
    struct shmwin_visitor *visitors;
};

// The shared state for a window of `window_bytes` in all.
size_t shmwin_guard_bytes(int ranks, size_t window_bytes);
void shmwin_guard_init(struct shmwin_guard *guard, void *shared, int ranks, size_t window_bytes,
                       int rank);

// Added to an offset or address in the memory of `rank`, gives its key.
SHMWIN_INLINE uintptr_t shmwin_guard_bias(int rank)
{
    return (uintptr_t)rank << 48;
}

SHMWIN_INLINE int shmwin_guard_rank(const struct shmwin_guard *guard)
{
    return (int)(guard->self - guard->visitors);
}

SHMWIN_INLINE uint32_t shmwin_guard_index(const struct shmwin_guard *guard, uintptr_t key)
{
    // Fibonacci hashing spreads equal offsets of different ranks, and power-of-two strides.
    return (uint32_t)((key / SHMWIN_GRANULE * 0x9e3779b97f4a7c15) >> guard->hash_shift);
}

// Waits for the stripe and returns the state that it had. Whoever owns several at once takes them
// in ascending order.
uint32_t shmwin_guard_own_index(const struct shmwin_guard *guard, uint32_t index);

SHMWIN_INLINE struct shmwin_stripe *shmwin_guard_own(const struct shmwin_guard *guard,
                                                     uintptr_t key)
{
    uint32_t index = shmwin_guard_index(guard, key);
    struct shmwin_stripe *stripe = &guard->stripes[index];
    uint32_t closed = SHMWIN_STRIPE_CLOSED;
    // Acquires from the last owner's release.
    if (!atomic_compare_exchange_strong(&stripe->state, &closed, closed | SHMWIN_STRIPE_OWNED))
        shmwin_guard_own_index(guard, index);
    return stripe;
}

SHMWIN_INLINE void shmwin_guard_release(const struct shmwin_guard *guard,
                                        struct shmwin_stripe *stripe)
{
    (void)guard;
    // Pairs with the next owner's compare-and-swap.
    atomic_store_explicit(&stripe->state, SHMWIN_STRIPE_CLOSED, memory_order_release);
}

// Releases a stripe that was owned for an update which a visit could have made.
SHMWIN_INLINE void shmwin_guard_release_towards_open(struct shmwin_stripe *stripe, uint32_t before)
{
    // Pairs with the next owner's compare-and-swap, or with a visitor's check.
    atomic_store_explicit(&stripe->state, before ? before - SHMWIN_STRIPE_CREDIT : before,
                          memory_order_release);
}

SHMWIN_INLINE void shmwin_guard_leave(const struct shmwin_guard *guard)
{
    // Pairs with the owner's scan of the visitors.
    atomic_store_explicit(&guard->self->stripe, 0, memory_order_release);
}

// False if the stripe is closed, or another thread of this rank is on a visit: then own the stripe.
SHMWIN_INLINE bool shmwin_guard_visit(const struct shmwin_guard *guard, uint32_t index)
{
    uint32_t nowhere = 0;
    if (SHMWIN_UNLIKELY(!atomic_compare_exchange_strong(&guard->self->stripe, &nowhere, index + 1)))
        return false;
    // The owner closes and then scans; we announce and then check. One of us sees the other.
    if (SHMWIN_LIKELY(atomic_load(&guard->stripes[index].state) == SHMWIN_STRIPE_OPEN))
        return true;
    shmwin_guard_leave(guard);
    return false;
}

#endif
