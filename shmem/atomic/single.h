// Updates of one element, by a CPU atomic wherever the element and its stripe allow one.
#ifndef SHMWIN_ATOMIC_SINGLE_H
#define SHMWIN_ATOMIC_SINGLE_H

#include "shmem/atomic/bulk.h"
#include "shmem/atomic/guard.h"
#include "shmem/data/combine.h"

#include <string.h>

// Any element, in any state of its stripe. Pairs have their gaps. `result` may be NULL.
void shmwin_update_one(const struct shmwin_update *update, void *target, const void *origin,
                       void *result);

// Compare-and-swap of an integer of `update`'s type; its op is not used.
void shmwin_swap_one(const struct shmwin_update *update, void *target, const void *compare,
                     const void *origin, void *result);

// The atomics are sequentially consistent, since programs build locks from accumulates.
#define SHMWIN_WORD_ATOMICS(bits) \
    SHMWIN_INLINE void shmwin_update_word##bits(enum shmwin_op op, enum shmwin_type type, \
                                                void *target, const void *origin, void *result) \
    { \
        _Atomic uint##bits##_t *word = target; \
        uint##bits##_t operand = 0, old; \
        if (op != SHMWIN_NO_OP) \
            memcpy(&operand, origin, sizeof operand); \
        if (op == SHMWIN_SUM && shmwin_type_is_integer(type)) { \
            old = atomic_fetch_add(word, operand); \
        } else if (op == SHMWIN_REPLACE) { \
            old = atomic_exchange(word, operand); \
        } else { \
            old = atomic_load(word); \
            while (op != SHMWIN_NO_OP && \
                   !atomic_compare_exchange_weak( \
                       word, &old, (uint##bits##_t)shmwin_combine_word(op, type, old, operand))) { \
            } \
        } \
        if (result) \
            memcpy(result, &old, sizeof old); \
    } \
\
    SHMWIN_INLINE void shmwin_swap_word##bits(void *target, const void *compare, \
                                              const void *origin, void *result) \
    { \
        uint##bits##_t old, operand; \
        memcpy(&old, compare, sizeof old); \
        memcpy(&operand, origin, sizeof operand); \
        atomic_compare_exchange_strong((_Atomic uint##bits##_t *)target, &old, operand); \
        memcpy(result, &old, sizeof old); \
    }

SHMWIN_WORD_ATOMICS(8)
SHMWIN_WORD_ATOMICS(16)
SHMWIN_WORD_ATOMICS(32)
SHMWIN_WORD_ATOMICS(64)

SHMWIN_INLINE bool shmwin_visit_word(const struct shmwin_guard *guard, uintptr_t key_bias,
                                     void *target, size_t size)
{
    return SHMWIN_LIKELY((size == 8 || size == 4) && ((uintptr_t)target & (size - 1)) == 0) &&
           shmwin_guard_visit(guard, shmwin_guard_index(guard, (uintptr_t)target + key_bias));
}

// The usual cases of the two functions above, inline: an aligned element of 4 or 8 bytes (`size`)
// on an open stripe. Otherwise they do nothing and return false.
SHMWIN_INLINE bool shmwin_try_update_one(const struct shmwin_update *update, size_t size,
                                         void *target, const void *origin, void *result)
{
    if (!shmwin_visit_word(update->guard, update->key_bias, target, size))
        return false;
    if (size == 8)
        shmwin_update_word64(update->op, update->type, target, origin, result);
    else
        shmwin_update_word32(update->op, update->type, target, origin, result);
    shmwin_guard_leave(update->guard);
    return true;
}

SHMWIN_INLINE bool shmwin_try_swap_one(const struct shmwin_guard *guard, uintptr_t key_bias,
                                       size_t size, void *target, const void *compare,
                                       const void *origin, void *result)
{
    if (!shmwin_visit_word(guard, key_bias, target, size))
        return false;
    if (size == 8)
        shmwin_swap_word64(target, compare, origin, result);
    else
        shmwin_swap_word32(target, compare, origin, result);
    shmwin_guard_leave(guard);
    return true;
}

// A compare-and-swap for a caller who keeps all others out.
SHMWIN_INLINE void shmwin_swap_plainly(size_t size, void *target, const void *compare,
                                       const void *origin, void *result)
{
    uint64_t old;
    memcpy(&old, target, size);
    if (!memcmp(&old, compare, size))
        memcpy(target, origin, size);
    memcpy(result, &old, size);
}

#endif
