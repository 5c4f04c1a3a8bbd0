#include "shmem/atomic/single.h"

#include "shmem/atomic/word.h"
#include "shmem/data/kernels.h"

// The right to use a CPU atomic in a stripe: a visit, or else ownership.
struct pass {
    struct shmwin_stripe *owned;
    uint32_t state_before;
};

static struct pass enter(const struct shmwin_update *update, const void *target)
{
    const struct shmwin_stripes *stripes = update->stripes;
    uint32_t index = shmwin_stripes_index(stripes, (uintptr_t)target + update->key_bias);
    struct shmwin_stripe *stripe = &stripes->table[index];
    if (shmwin_stripes_visit(stripes, index))
        return (struct pass){0};
    return (struct pass){stripe, shmwin_stripes_own_index(stripes, index)};
}

static void leave(const struct shmwin_update *update, struct pass pass)
{
    if (pass.owned)
        shmwin_stripes_release_single(update->stripes, pass.owned, pass.state_before);
    else
        shmwin_stripes_leave(update->stripes);
}

static bool is_aligned_word(enum shmwin_type type, const void *target)
{
    return shmwin_type_is_word(type) && ((uintptr_t)target & (shmwin_type_size(type) - 1)) == 0;
}

#define COMPARE_AND_SWAP(bits) \
    if (size == (bits) / 8) \
    return atomic_compare_exchange_strong((_Atomic uint##bits##_t *)target, &old->u##bits, \
                                          value.u##bits)

union word {
    uint64_t u64;
    uint32_t u32;
    uint16_t u16;
    uint8_t u8;
};

// On failure, `old` receives the word's present value. Sequentially consistent, as in word.c.
static bool compare_and_swap(size_t size, void *target, union word *old, union word value)
{
    COMPARE_AND_SWAP(64);
    COMPARE_AND_SWAP(32);
    COMPARE_AND_SWAP(16);
    COMPARE_AND_SWAP(8);
    return false;
}

static union word load(size_t size, void *target)
{
    if (size == 8)
        return (union word){.u64 = atomic_load((_Atomic uint64_t *)target)};
    if (size == 4)
        return (union word){.u32 = atomic_load((_Atomic uint32_t *)target)};
    if (size == 2)
        return (union word){.u16 = atomic_load((_Atomic uint16_t *)target)};
    return (union word){.u8 = atomic_load((_Atomic uint8_t *)target)};
}

static union word combined(const struct shmwin_update *update, union word value, const void *origin)
{
    size_t size = shmwin_type_size(update->type);
    if (update->op == SHMWIN_REPLACE)
        memcpy(&value, origin, size);
    else
        shmwin_scalar_reducers[update->type][update->op]((uintptr_t)&value, 0, (uintptr_t)origin, 0,
                                                         size, 1);
    return value;
}

void shmwin_update_one(const struct shmwin_update *update, void *target, const void *origin,
                       void *result)
{
    unsigned code = shmwin_word_code(update->op, update->type);
    if (code) {
        shmwin_update_word(update->stripes, (uintptr_t)target + update->key_bias,
                           shmwin_word_from(code, origin, NULL), target, result);
        return;
    }
    if (!is_aligned_word(update->type, target)) {
        shmwin_update_run(update, target, origin, result, 1);
        return;
    }
    size_t size = shmwin_type_size(update->type);
    struct pass pass = enter(update, target);
    union word old = load(size, target);
    while (update->op != SHMWIN_NO_OP &&
           !compare_and_swap(size, target, &old, combined(update, old, origin))) {
    }
    leave(update, pass);
    if (result)
        memcpy(result, &old, size);
}

void shmwin_swap_one(const struct shmwin_update *update, void *target, const void *compare,
                     const void *origin, void *result)
{
    size_t size = shmwin_type_size(update->type);
    if (!is_aligned_word(update->type, target)) {
        struct shmwin_stripe *stripe =
            shmwin_stripes_own(update->stripes, (uintptr_t)target + update->key_bias);
        shmwin_swap_plainly(size, target, compare, origin, result);
        shmwin_stripes_release(update->stripes, stripe);
        return;
    }
    union word old = {0}, value = {0};
    memcpy(&old, compare, size);
    memcpy(&value, origin, size);
    struct pass pass = enter(update, target);
    compare_and_swap(size, target, &old, value);
    leave(update, pass);
    memcpy(result, &old, size);
}
