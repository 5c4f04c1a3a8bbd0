#include "shmem/atomic/stripes.h"

#include "shmem/sync/wait.h"

enum { FEWEST_STRIPES = 16, STRIPES_PER_USER = 2 };

#define GOLDEN_SECTION UINT32_C(0x9e3779b9) // of 2^32

// Enough that ranks at work in different granules seldom meet on a stripe.
static size_t count_stripes(int ranks, size_t window_bytes)
{
    size_t users = shmwin_max((size_t)ranks, window_bytes / SHMWIN_GRANULE);
    size_t count = FEWEST_STRIPES;
    while (count < STRIPES_PER_USER * users && count < SHMWIN_MOST_STRIPES)
        count *= 2;
    return count;
}

size_t shmwin_stripes_bytes(int ranks, size_t window_bytes)
{
    return (size_t)ranks * sizeof(struct shmwin_visitor) +
           count_stripes(ranks, window_bytes) * sizeof(struct shmwin_stripe);
}

void shmwin_stripes_init(struct shmwin_stripes *stripes, void *shared, int ranks,
                         size_t window_bytes, int rank)
{
    struct shmwin_visitor *visitors = shared;
    size_t table_bytes = count_stripes(ranks, window_bytes) * sizeof(struct shmwin_stripe);
    *stripes = (struct shmwin_stripes){
        .table = (struct shmwin_stripe *)(visitors + ranks),
        .self = &visitors[rank],
        .multiplier = table_bytes * GOLDEN_SECTION,
        .offset_mask = (uint32_t)(table_bytes - sizeof(struct shmwin_stripe)),
        .tag = (uint32_t)(rank + 1) * SHMWIN_STRIPE_TAG,
        .ranks = ranks,
        .visitors = visitors,
    };
}

static void await_visitors(const struct shmwin_stripes *stripes, uint32_t index)
{
    struct shmwin_waiter waiter = {.quiet = true};
    for (int rank = 0; rank < stripes->ranks; rank++)
        while (atomic_load(&stripes->visitors[rank].stripe) == index + 1)
            shmwin_wait(&waiter, NULL);
}

// Owners and visitors wait for nothing but each other, so these waits need no progress.
uint32_t shmwin_stripes_own_index(const struct shmwin_stripes *stripes, uint32_t index)
{
    struct shmwin_stripe *stripe = &stripes->table[index];
    struct shmwin_waiter waiter = {.competing = true, .quiet = true};
    uint32_t before = shmwin_stripe_peek(stripe);
    while (before & SHMWIN_STRIPE_OWNED || !shmwin_stripe_seize(stripe, before)) {
        shmwin_wait(&waiter, NULL);
        before = shmwin_stripe_peek(stripe);
    }
    if (before == SHMWIN_STRIPE_OPEN)
        await_visitors(stripes, index);
    return before;
}

void shmwin_stripes_release_single(const struct shmwin_stripes *stripes,
                                   struct shmwin_stripe *stripe, uint32_t before)
{
    stripe->handovers =
        before == SHMWIN_STRIPE_OPEN ? 0 : stripe->handovers + (before != stripes->tag);
    atomic_store_explicit(&stripes->self->visits, 0, memory_order_relaxed);
    shmwin_stripe_release(stripe, stripe->handovers == SHMWIN_HANDOVERS_TO_OPEN ? SHMWIN_STRIPE_OPEN
                                                                                : stripes->tag);
}
