// What each op does to one element. Elements here are packed (a pair's index follows its value at
// once) and may have any alignment. An op that a type does not have leaves the target as it is.
#pragma once

#include "shmem/data/element.h"

#define SHMWIN_UNALIGNED __attribute__((packed, may_alias))

#define SHMWIN_SCALAR_CELL(name, Type) \
    struct SHMWIN_UNALIGNED shmwin_cell_##name { \
        Type value; \
    };
#define SHMWIN_PAIR_CELL(name, Value, Index) \
    struct SHMWIN_UNALIGNED shmwin_cell_##name { \
        Value value; \
        Index index; \
    };
SHMWIN_TYPE_LIST(SHMWIN_SCALAR_CELL, SHMWIN_PAIR_CELL)

#define SHMWIN_COMBINER(name) \
    SHMWIN_INLINE void shmwin_combine_##name(enum shmwin_op op, struct shmwin_cell_##name *target, \
                                             const struct shmwin_cell_##name *origin)

// The ops whose low bits depend neither on width nor on sign. Sums and products wrap.
SHMWIN_INLINE uint64_t shmwin_combine_bits(enum shmwin_op op, uint64_t a, uint64_t b)
{
    switch (op) {
    case SHMWIN_SUM:
        return a + b;
    case SHMWIN_PROD:
        return a * b;
    case SHMWIN_LAND:
        return a && b;
    case SHMWIN_LOR:
        return a || b;
    case SHMWIN_LXOR:
        return !a != !b;
    case SHMWIN_BAND:
        return a & b;
    case SHMWIN_BOR:
        return a | b;
    case SHMWIN_BXOR:
        return a ^ b;
    default:
        return a;
    }
}

#define SHMWIN_INTEGER_COMBINER(name, Type) \
    SHMWIN_COMBINER(name) \
    { \
        Type a = target->value, b = origin->value; \
        if (op == SHMWIN_MAX) \
            target->value = (Type)(b > a ? b : a); \
        else if (op == SHMWIN_MIN) \
            target->value = (Type)(b < a ? b : a); \
        else \
            target->value = (Type)shmwin_combine_bits(op, (uint64_t)a, (uint64_t)b); \
    }

// A comparison with a NaN is false, so MAX and MIN then keep the target.
#define SHMWIN_REAL_COMBINER(name, Type) \
    SHMWIN_COMBINER(name) \
    { \
        Type a = target->value, b = origin->value; \
        if (op == SHMWIN_SUM) \
            target->value = (Type)(a + b); \
        else if (op == SHMWIN_PROD) \
            target->value = (Type)(a * b); \
        else if (op == SHMWIN_MAX) \
            target->value = b > a ? b : a; \
        else if (op == SHMWIN_MIN) \
            target->value = b < a ? b : a; \
    }

#define SHMWIN_COMPLEX_COMBINER(name, Type) \
    SHMWIN_COMBINER(name) \
    { \
        if (op == SHMWIN_SUM) \
            target->value = (Type)(target->value + origin->value); \
        else if (op == SHMWIN_PROD) \
            target->value = (Type)(target->value * origin->value); \
    }

#define SHMWIN_PAIR_COMBINER(name, Value, Index) \
    SHMWIN_COMBINER(name) \
    { \
        Value a = target->value, b = origin->value; \
        if (op != SHMWIN_MAXLOC && op != SHMWIN_MINLOC) \
            return; \
        if (op == SHMWIN_MAXLOC ? b > a : b < a) \
            *target = *origin; \
        else if (b == a && origin->index < target->index) \
            target->index = origin->index; \
    }

SHMWIN_INTEGER_TYPES(SHMWIN_INTEGER_COMBINER)
SHMWIN_REAL_TYPES(SHMWIN_REAL_COMBINER)
SHMWIN_COMPLEX_TYPES(SHMWIN_COMPLEX_COMBINER)
SHMWIN_PAIR_TYPES(SHMWIN_PAIR_COMBINER)
