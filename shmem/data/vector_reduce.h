// The reducers of one kernel set, and REDUCERS, the initialiser of their tables. The file that
// includes this defines what vector.h needs, and:
//   NARROWER  the table that serves blocks below WIDTH
#pragma once

#include "shmem/data/kernels.h"
#include "shmem/data/vector.h"

enum { NARROWEST = 16 }; // of all sets' vectors

// In a long block it pays to align the target, and to unroll.
enum { LONG_FROM = 16 * WIDTH, GROUP = 4 * WIDTH };

// A comparison of vectors gives lanes of all ones or all zeros.
#define CHOOSE(mask, yes, no) \
    (((mask) & (__typeof__(mask))(yes)) | (~(mask) & (__typeof__(mask))(no)))

#define LANES_MAX(a, b) CHOOSE((b) > (a), b, a)
#define LANES_MIN(a, b) CHOOSE((b) < (a), b, a)
#define LANES_SUM(a, b) ((a) + (b))
#define LANES_PROD(a, b) ((a) * (b))
#define LANES_LAND(a, b) (((a) != 0) & ((b) != 0) & 1)
#define LANES_LOR(a, b) ((((a) | (b)) != 0) & 1)
#define LANES_LXOR(a, b) ((((a) != 0) ^ ((b) != 0)) & 1)
#define LANES_BAND(a, b) ((a) & (b))
#define LANES_BOR(a, b) ((a) | (b))
#define LANES_BXOR(a, b) ((a) ^ (b))

typedef vector vector_op(vector a, vector b);

TARGET SHMWIN_INLINE vector combined(vector_op *op, uintptr_t target, uintptr_t origin, size_t at)
{
    return op(load(target + at), load(origin + at));
}

// Goes through whole vectors up to `end`, `step` bytes at a time, at least once.
TARGET SHMWIN_INLINE void reduce_steps(vector_op *op, uintptr_t target, uintptr_t origin,
                                       uintptr_t end, size_t step)
{
    do {
        for (size_t at = 0; at < step; at += WIDTH)
            store(target + at, combined(op, target, origin, at));
        target += step;
        origin += step;
        __asm__("" : "+r"(target), "+r"(origin)); // or GCC derives a register for each access
    } while (target != end);
}

// The first and last vector may overlap the others. They are computed before anything is stored, so
// an element that is stored twice gets the same value both times.
TARGET SHMWIN_INLINE void reduce_block(vector_op *op, uintptr_t target, uintptr_t origin,
                                       size_t size, bool is_long, size_t element)
{
    const size_t last = size - WIDTH;
    vector head = combined(op, target, origin, 0), tail = combined(op, target, origin, last);
    size_t at = WIDTH;
    if (is_long) {
        at -= target & (WIDTH - element); // aligns the target as far as whole elements can
        size_t end = at + (size - at) / GROUP * GROUP;
        reduce_steps(op, target + at, origin + at, target + end, GROUP);
        at = end;
    }
    for (; at < last; at += WIDTH)
        store(target + at, combined(op, target, origin, at));
    store(target, head);
    store(target + last, tail);
}

TARGET SHMWIN_INLINE void reduce_blocks(vector_op *op, size_t element, uintptr_t target,
                                        ptrdiff_t target_stride, uintptr_t origin,
                                        ptrdiff_t origin_stride, size_t size, size_t count)
{
    const size_t to = (size_t)target_stride, from = (size_t)origin_stride;
    if (size % GROUP == 0 && (size < LONG_FROM || (target | to) % WIDTH == 0))
        for (; count; count--, target += to, origin += from)
            reduce_steps(op, target, origin, target + size, GROUP);
    else if (size % WIDTH == 0 && size < LONG_FROM)
        for (; count; count--, target += to, origin += from)
            reduce_steps(op, target, origin, target + size, WIDTH);
    else if (size < LONG_FROM)
        for (; count; count--, target += to, origin += from)
            reduce_block(op, target, origin, size, false, element);
    else
        for (; count; count--, target += to, origin += from)
            reduce_block(op, target, origin, size, true, element);
}

TARGET SHMWIN_INLINE void combine_lines(vector_op *op, uintptr_t to, uintptr_t first,
                                        uintptr_t second, size_t size)
{
    for (size_t line = 0; line < size; line += SHMWIN_LINE)
        for (size_t at = line; at < line + SHMWIN_LINE; at += WIDTH)
            store(to + at, combined(op, first, second, at));
}

SHMWIN_INLINE shmwin_reducer *choose(shmwin_reducer *own, enum shmwin_op op, enum shmwin_type type,
                                     size_t size)
{
    if (size < NARROWEST)
        return shmwin_scalar_reducers[type][op];
    return size < WIDTH ? NARROWER[type][op] : own;
}

#define REDUCER(op, name, Type) \
    TARGET SHMWIN_INLINE vector lanes_##op##_##name(vector a, vector b) \
    { \
        typedef Type lanes __attribute__((vector_size(WIDTH))); \
        return (vector)LANES_##op((lanes)a, (lanes)b); \
    } \
    TARGET SHMWIN_NOINLINE static void wide_##op##_##name( \
        uintptr_t target, ptrdiff_t target_stride, uintptr_t origin, ptrdiff_t origin_stride, \
        size_t size, size_t count) \
    { \
        reduce_blocks(lanes_##op##_##name, sizeof(Type), target, target_stride, origin, \
                      origin_stride, size, count); \
    } \
    TARGET static void combine_##op##_##name(uintptr_t to, uintptr_t first, uintptr_t second, \
                                             size_t size) \
    { \
        combine_lines(lanes_##op##_##name, to, first, second, size); \
    } \
    static void op##_##name(uintptr_t target, ptrdiff_t target_stride, uintptr_t origin, \
                            ptrdiff_t origin_stride, size_t size, size_t count) \
    { \
        shmwin_reducer *reduce = choose(wide_##op##_##name, SHMWIN_##op, SHMWIN_##name, size); \
        reduce(target, target_stride, origin, origin_stride, size, count); \
    }

// Only MAX and MIN depend on the sign. All other ops are done on unsigned lanes, which wrap.
#define ORDER_OPS(X, ...) X(MAX, __VA_ARGS__) X(MIN, __VA_ARGS__)
#define NUMBER_OPS(X, ...) X(SUM, __VA_ARGS__) X(PROD, __VA_ARGS__)
#define SIGNLESS_OPS(X, ...) \
    NUMBER_OPS(X, __VA_ARGS__) \
    X(LAND, __VA_ARGS__) \
    X(LOR, __VA_ARGS__) \
    X(LXOR, __VA_ARGS__) X(BAND, __VA_ARGS__) X(BOR, __VA_ARGS__) X(BXOR, __VA_ARGS__)

#define INTEGER_REDUCERS(bits) \
    ORDER_OPS(REDUCER, I##bits, int##bits##_t) \
    ORDER_OPS(REDUCER, U##bits, uint##bits##_t) SIGNLESS_OPS(REDUCER, U##bits, uint##bits##_t)
#define REAL_REDUCERS(name, Type) ORDER_OPS(REDUCER, name, Type) NUMBER_OPS(REDUCER, name, Type)

INTEGER_REDUCERS(8)
INTEGER_REDUCERS(16)
INTEGER_REDUCERS(32)
INTEGER_REDUCERS(64)
REAL_REDUCERS(F32, float)
REAL_REDUCERS(F64, double)

#define ENTRY(op, name, served_as) \
    .reduce[SHMWIN_##name][SHMWIN_##op] = op##_##served_as, \
    .combine[SHMWIN_##name][SHMWIN_##op] = combine_##op##_##served_as,
#define INTEGER_ENTRIES(bits) \
    ORDER_OPS(ENTRY, I##bits, I##bits) \
    ORDER_OPS(ENTRY, U##bits, U##bits) \
    SIGNLESS_OPS(ENTRY, I##bits, U##bits) SIGNLESS_OPS(ENTRY, U##bits, U##bits)
#define REAL_ENTRIES(name) \
    ORDER_OPS(ENTRY, name, name) NUMBER_OPS(ENTRY, name, name) ENTRY(SUM, COMPLEX_##name, name)

#define REDUCERS \
    INTEGER_ENTRIES(8) \
    INTEGER_ENTRIES(16) INTEGER_ENTRIES(32) INTEGER_ENTRIES(64) REAL_ENTRIES(F32) REAL_ENTRIES(F64)
