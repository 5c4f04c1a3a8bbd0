// Updates of one element, by a CPU atomic wherever the element and its stripe allow one.
#ifndef SHMWIN_ATOMIC_SINGLE_H
#define SHMWIN_ATOMIC_SINGLE_H

#include "shmem/atomic/bulk.h"
#include "shmem/atomic/guard.h"
#include "shmem/data/combine.h"
#include "shmem/data/reduce.h"

#include <string.h>

// Any element, in any state of its stripe. Pairs have their gaps. `result` may be NULL.
void shmwin_update_one(const struct shmwin_update *update, void *target, const void *origin,
                       void *result);

// Compare-and-swap of an integer of `update`'s type; its op is not used.
void shmwin_swap_one(const struct shmwin_update *update, void *target, const void *compare,
                     const void *origin, void *result);

// Whether an update is one instruction, or a sum of reals: those that are worth having inline.
SHMWIN_INLINE bool shmwin_update_is_usual(enum shmwin_op op, enum shmwin_type type)
{
    return SHMWIN_LIKELY(op == SHMWIN_SUM) ? type <= SHMWIN_F64 : op >= SHMWIN_REPLACE;
}

// The sum of two floats or doubles, by their `size`, that are held in the low bytes of words.
SHMWIN_INLINE uint64_t shmwin_add_reals(size_t size, uint64_t target, uint64_t origin)
{
    void *sum = &target;
    const void *addend = &origin;
    if (size == sizeof(double))
        shmwin_combine_F64(SHMWIN_SUM, sum, addend);
    else
        shmwin_combine_F32(SHMWIN_SUM, sum, addend);
    return target;
}

// The atomics are sequentially consistent, since programs build locks from accumulates. `reducer`
// is NULL for the usual updates.
#define SHMWIN_WORD_ATOMICS(bits) \
    SHMWIN_INLINE void shmwin_update_word##bits(const struct shmwin_update *update, \
                                                shmwin_reducer *reducer, void *target, \
                                                const void *origin, void *result) \
    { \
        _Atomic uint##bits##_t *word = target; \
        uint##bits##_t operand = 0, old, new; \
        if (update->op != SHMWIN_NO_OP) \
            memcpy(&operand, origin, sizeof operand); \
        if (SHMWIN_LIKELY(update->op == SHMWIN_SUM && shmwin_type_is_integer(update->type))) { \
            old = atomic_fetch_add(word, operand); \
        } else if (update->op == SHMWIN_REPLACE) { \
            old = atomic_exchange(word, operand); \
        } else if (update->op == SHMWIN_NO_OP) { \
            old = atomic_load(word); \
        } else { \
            old = atomic_load(word); \
            do { \
                new = reducer ? old : (uint##bits##_t)shmwin_add_reals(sizeof old, old, operand); \
                if (reducer) \
                    reducer((uintptr_t) & new, 0, (uintptr_t)&operand, 0, sizeof new, 1); \
            } while (!atomic_compare_exchange_weak(word, &old, new)); \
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

// shmwin_update_one and shmwin_swap_one inline, for a usual update of an aligned element of 4 or 8
// bytes (`size`) on an open stripe. Otherwise they do nothing and return false.
SHMWIN_INLINE bool shmwin_try_update_one(const struct shmwin_update *update, size_t size,
                                         void *target, const void *origin, void *result)
{
    if (!shmwin_update_is_usual(update->op, update->type) ||
        !shmwin_visit_word(update->guard, update->key_bias, target, size))
        return false;
    if (size == 8)
        shmwin_update_word64(update, NULL, target, origin, result);
    else
        shmwin_update_word32(update, NULL, target, origin, result);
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
