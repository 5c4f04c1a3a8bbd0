// The usual updates of 4 or 8 bytes, inline and without a call. Each either succeeds at once or
// does nothing and returns false, which leaves the update to single.h.
#ifndef SHMWIN_ATOMIC_WORD_H
#define SHMWIN_ATOMIC_WORD_H

#include "shmem/atomic/guard.h"
#include "shmem/data/element.h"

#include <string.h>

enum shmwin_word_action {
    SHMWIN_ADD_INTEGER,
    SHMWIN_ADD_REAL,
    SHMWIN_EXCHANGE,
    SHMWIN_FETCH,
    SHMWIN_COMPARE
};

// `action` and `size` are meant to be constants. Values are held in the low bytes.
struct shmwin_word_update {
    enum shmwin_word_action action;
    size_t size;
    uint64_t operand, expected;
};

SHMWIN_INLINE uint64_t shmwin_word_at(const void *address, size_t size)
{
    uint32_t narrow;
    uint64_t wide;
    memcpy(size == sizeof wide ? (void *)&wide : &narrow, address, size);
    return size == sizeof wide ? wide : narrow;
}

SHMWIN_INLINE uint64_t shmwin_add_reals(size_t size, uint64_t a, uint64_t b)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } sum = {a}, addend = {b};
    if (size == sizeof(double))
        sum.wide += addend.wide;
    else
        sum.narrow += addend.narrow;
    return sum.bits;
}

// For the owner of the stripe. Returns the old value.
SHMWIN_INLINE uint64_t shmwin_word_plainly(struct shmwin_word_update update, void *target)
{
    uint64_t old = shmwin_word_at(target, update.size), value = update.operand;
    if (update.action == SHMWIN_FETCH ||
        (update.action == SHMWIN_COMPARE && old != update.expected))
        return old;
    if (update.action == SHMWIN_ADD_INTEGER)
        value += old;
    else if (update.action == SHMWIN_ADD_REAL)
        value = shmwin_add_reals(update.size, old, value);
    memcpy(target, &value, update.size);
    return old;
}

// For a visitor. Sequentially consistent, since programs build locks from accumulates.
#define SHMWIN_WORD_ATOMICALLY(bits) \
    SHMWIN_INLINE uint64_t shmwin_word_atomically##bits(struct shmwin_word_update update, \
                                                        _Atomic uint##bits##_t *word) \
    { \
        uint##bits##_t operand = (uint##bits##_t)update.operand; \
        uint##bits##_t old = (uint##bits##_t)update.expected; \
        if (update.action == SHMWIN_ADD_INTEGER) \
            return atomic_fetch_add(word, operand); \
        if (update.action == SHMWIN_EXCHANGE) \
            return atomic_exchange(word, operand); \
        if (update.action == SHMWIN_COMPARE) { \
            atomic_compare_exchange_strong(word, &old, operand); \
            return old; \
        } \
        old = atomic_load(word); \
        while (update.action == SHMWIN_ADD_REAL && \
               !atomic_compare_exchange_weak( \
                   word, &old, (uint##bits##_t)shmwin_add_reals(sizeof old, old, operand))) { \
        } \
        return old; \
    }

SHMWIN_WORD_ATOMICALLY(32)
SHMWIN_WORD_ATOMICALLY(64)

// Succeeds if the stripe is free and was last owned by this rank, or open and the word aligned.
SHMWIN_INLINE bool shmwin_try_word(const struct shmwin_guard *guard, uintptr_t key_bias,
                                   struct shmwin_word_update update, void *target, void *result)
{
    uint64_t old;
    uint32_t index = shmwin_guard_index(guard, (uintptr_t)target + key_bias);
    struct shmwin_stripe *stripe = &guard->stripes[index];
    uint32_t state = shmwin_stripe_peek(stripe);
    if (SHMWIN_LIKELY((uint16_t)state == guard->tag)) {
        if (SHMWIN_UNLIKELY(!shmwin_stripe_seize(stripe, state)))
            return false;
        old = shmwin_word_plainly(update, target);
        shmwin_stripe_release(stripe, state);
    } else {
        if (state != SHMWIN_STRIPE_OPEN || (uintptr_t)target % update.size ||
            !shmwin_guard_visit(guard, index))
            return false;
        old = update.size == 8 ? shmwin_word_atomically64(update, target)
                               : shmwin_word_atomically32(update, target);
        shmwin_guard_leave(guard);
    }
    if (result)
        memcpy(result, &old, update.size);
    return true;
}

#define SHMWIN_WORD_CODE(action, size) (1 + 2 * (action) + ((size) == 8))

// Names the update for shmwin_try_update_word; 0 if it is not a usual one.
SHMWIN_INLINE uint8_t shmwin_word_code(enum shmwin_op op, enum shmwin_type type)
{
    size_t size = shmwin_type_size(type);
    if (size != 4 && size != 8)
        return 0;
    if (op == SHMWIN_SUM && shmwin_type_is_integer(type))
        return SHMWIN_WORD_CODE(SHMWIN_ADD_INTEGER, size);
    if (op == SHMWIN_SUM && (type == SHMWIN_F32 || type == SHMWIN_F64))
        return SHMWIN_WORD_CODE(SHMWIN_ADD_REAL, size);
    if (op == SHMWIN_REPLACE)
        return SHMWIN_WORD_CODE(SHMWIN_EXCHANGE, size);
    return op == SHMWIN_NO_OP ? SHMWIN_WORD_CODE(SHMWIN_FETCH, size) : 0;
}

#define SHMWIN_TRY_WORD(action, size) \
    if (SHMWIN_LIKELY(code == SHMWIN_WORD_CODE(action, size))) \
    return shmwin_try_word( \
        guard, key_bias, \
        (struct shmwin_word_update){ \
            action, size, (action) == SHMWIN_FETCH ? 0 : shmwin_word_at(origin, size), 0}, \
        target, result)

SHMWIN_INLINE bool shmwin_try_update_word(const struct shmwin_guard *guard, uintptr_t key_bias,
                                          uint8_t code, void *target, const void *origin,
                                          void *result)
{
    SHMWIN_TRY_WORD(SHMWIN_ADD_INTEGER, 8);
    SHMWIN_TRY_WORD(SHMWIN_ADD_REAL, 8);
    SHMWIN_TRY_WORD(SHMWIN_ADD_INTEGER, 4);
    SHMWIN_TRY_WORD(SHMWIN_ADD_REAL, 4);
    SHMWIN_TRY_WORD(SHMWIN_EXCHANGE, 8);
    SHMWIN_TRY_WORD(SHMWIN_EXCHANGE, 4);
    SHMWIN_TRY_WORD(SHMWIN_FETCH, 8);
    SHMWIN_TRY_WORD(SHMWIN_FETCH, 4);
    return false;
}

SHMWIN_INLINE bool shmwin_try_swap_word(const struct shmwin_guard *guard, uintptr_t key_bias,
                                        size_t size, void *target, const void *compare,
                                        const void *origin, void *result)
{
    struct shmwin_word_update update = {SHMWIN_COMPARE, size, shmwin_word_at(origin, size),
                                        shmwin_word_at(compare, size)};
    return shmwin_try_word(guard, key_bias, update, target, result);
}

#endif
