#include "shmem/atomic/single.h"

#include "shmem/data/kernels.h"

// The right to use a CPU atomic in a stripe: a visit, or else ownership.
struct pass {
    struct shmwin_stripe *owned;
    uint32_t state_before;
};

static struct pass enter(const struct shmwin_update *update, const void *target)
{
    const struct shmwin_guard *guard = update->guard;
    uint32_t index = shmwin_guard_index(guard, (uintptr_t)target + update->key_bias);
    struct shmwin_stripe *stripe = &guard->stripes[index];
    if (atomic_load_explicit(&stripe->state, memory_order_relaxed) == SHMWIN_STRIPE_OPEN &&
        shmwin_guard_visit(guard, index))
        return (struct pass){0};
    return (struct pass){stripe, shmwin_guard_own_index(guard, index)};
}

static void leave(const struct shmwin_update *update, struct pass pass)
{
    if (pass.owned)
        shmwin_guard_release_towards_open(pass.owned, pass.state_before);
    else
        shmwin_guard_leave(update->guard);
}

static bool is_aligned_word(enum shmwin_type type, const void *target)
{
    return shmwin_type_is_word(type) && ((uintptr_t)target & (shmwin_type_size(type) - 1)) == 0;
}

void shmwin_update_one(const struct shmwin_update *update, void *target, const void *origin,
                       void *result)
{
    if (!is_aligned_word(update->type, target)) {
        shmwin_update_run(update, target, origin, result, 1);
        return;
    }
    shmwin_reducer *reducer = shmwin_update_is_usual(update->op, update->type)
                                  ? NULL
                                  : shmwin_scalar_reducers[update->type][update->op];
    struct pass pass = enter(update, target);
    size_t size = shmwin_type_size(update->type);
    if (size == 8)
        shmwin_update_word64(update, reducer, target, origin, result);
    else if (size == 4)
        shmwin_update_word32(update, reducer, target, origin, result);
    else if (size == 2)
        shmwin_update_word16(update, reducer, target, origin, result);
    else
        shmwin_update_word8(update, reducer, target, origin, result);
    leave(update, pass);
}

void shmwin_swap_one(const struct shmwin_update *update, void *target, const void *compare,
                     const void *origin, void *result)
{
    size_t size = shmwin_type_size(update->type);
    if (!is_aligned_word(update->type, target)) {
        struct shmwin_stripe *stripe =
            shmwin_guard_own(update->guard, (uintptr_t)target + update->key_bias);
        shmwin_swap_plainly(size, target, compare, origin, result);
        shmwin_guard_release(update->guard, stripe);
        return;
    }
    struct pass pass = enter(update, target);
    if (size == 8)
        shmwin_swap_word64(target, compare, origin, result);
    else if (size == 4)
        shmwin_swap_word32(target, compare, origin, result);
    else if (size == 2)
        shmwin_swap_word16(target, compare, origin, result);
    else
        shmwin_swap_word8(target, compare, origin, result);
    leave(update, pass);
}
