// The most common one-element updates, of 4 or 8 bytes, in a form that the small paths can inline.
#pragma once

#include "shmem/atomic/stripes.h"
#include "shmem/data/element.h"

#include <string.h>

enum shmwin_word_action {
    SHMWIN_ADD_INTEGER,
    SHMWIN_ADD_REAL,
    SHMWIN_EXCHANGE,
    SHMWIN_FETCH,
    SHMWIN_COMPARE
};

// A code names an action and a size. The inline functions are meant to get a constant one.
#define SHMWIN_WORD_CODE(action, size) (1U + 2U * (action) + ((size) == 8))
#define SHMWIN_WORD_SIZE(code) ((code) % 2 ? sizeof(uint32_t) : sizeof(uint64_t))

// 0 if the update is not a usual one.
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

// Values are held in the low bytes.
struct shmwin_word_update {
    enum shmwin_word_action action;
    size_t size;
    uint64_t operand, expected;
};

SHMWIN_INLINE uint64_t shmwin_word_at(const void *address, size_t size)
{
    uint32_t narrow;
    uint64_t wide;
    if (size == sizeof wide)
        return *(uint64_t *)memcpy(&wide, address, sizeof wide);
    return *(uint32_t *)memcpy(&narrow, address, sizeof narrow);
}

SHMWIN_INLINE void shmwin_word_store(void *address, size_t size, uint64_t value)
{
    if (size == sizeof value)
        memcpy(address, &value, sizeof value);
    else
        memcpy(address, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

SHMWIN_INLINE struct shmwin_word_update shmwin_word_with(unsigned code, uint64_t operand,
                                                         uint64_t expected)
{
    return (struct shmwin_word_update){(code - 1) / 2, SHMWIN_WORD_SIZE(code), operand, expected};
}

// A buffer that the action does not need is not read.
SHMWIN_INLINE struct shmwin_word_update shmwin_word_from(unsigned code, const void *origin,
                                                         const void *compare)
{
    struct shmwin_word_update update = shmwin_word_with(code, 0, 0);
    if (update.action != SHMWIN_FETCH)
        update.operand = shmwin_word_at(origin, update.size);
    if (update.action == SHMWIN_COMPARE)
        update.expected = shmwin_word_at(compare, update.size);
    return update;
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
    shmwin_word_store(target, update.size, value);
    return old;
}

// Succeeds, without a call, if the stripe is free and was last owned by this rank. Otherwise it
// does nothing, and leaves the update to shmwin_update_word. `result` may be NULL.
SHMWIN_INLINE bool shmwin_try_word(const struct shmwin_stripes *stripes, uintptr_t key,
                                   struct shmwin_word_update update, void *target, void *result)
{
    struct shmwin_stripe *stripe = shmwin_stripes_stripe(stripes, key);
    uint32_t tag = stripes->tag;
    // The state is read first, because a failed compare-and-swap would take an open stripe's cache
    // line from its visitors.
    if (SHMWIN_UNLIKELY(shmwin_stripe_peek(stripe) != tag || !shmwin_stripe_seize(stripe, tag)))
        return false;
    uint64_t old = shmwin_word_plainly(update, target);
    shmwin_stripe_release(stripe, stripes->tag);
    if (result)
        shmwin_word_store(result, update.size, old);
    return true;
}

// The general case, which visits the stripe if it is open and otherwise waits to own it.
void shmwin_update_word(const struct shmwin_stripes *stripes, uintptr_t key,
                        struct shmwin_word_update update, void *target, void *result);
