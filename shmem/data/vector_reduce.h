// The reducers of one kernel set. The file that includes this defines:
//   WIDTH     the bytes in a vector
//   TARGET    the attribute that enables the instructions
//   NARROWER  the reducers that take what is left of a block after its whole vectors
// and gets REDUCERS, the initialiser of its table.
#ifndef SHMWIN_DATA_VECTOR_REDUCE_H
#define SHMWIN_DATA_VECTOR_REDUCE_H

#include "shmem/data/kernels.h"

// From this size on, it pays to start a block with a few elements that align the target.
enum { ALIGN_FROM = 16 * WIDTH };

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

typedef void vector_step(uintptr_t target, uintptr_t origin);

TARGET SHMWIN_INLINE void reduce_vectors(vector_step *step, uintptr_t target, uintptr_t origin,
                                         size_t size)
{
    const size_t width = WIDTH;
    size_t at = 0;
    for (; at + 2 * width <= size; at += 2 * width) {
        step(target + at, origin + at);
        step(target + at + width, origin + at + width);
    }
    if (at < size)
        step(target + at, origin + at);
}

TARGET SHMWIN_INLINE void reduce_blocks(vector_step *step, shmwin_reducer *narrower, size_t element,
                                        uintptr_t target, ptrdiff_t target_stride, uintptr_t origin,
                                        ptrdiff_t origin_stride, size_t size, size_t count)
{
    size_t head = size >= ALIGN_FROM && target % element == 0 ? -target % WIDTH : 0;
    if (head) {
        narrower(target, target_stride, origin, origin_stride, head, count);
        target += head, origin += head, size -= head;
    }
    size_t body = size / WIDTH * WIDTH;
    for (size_t i = 0; body && i < count; i++)
        reduce_vectors(step, target + i * (size_t)target_stride, origin + i * (size_t)origin_stride,
                       body);
    if (body < size)
        narrower(target + body, target_stride, origin + body, origin_stride, size - body, count);
}

#define REDUCER(op, name, Type) \
    TARGET SHMWIN_INLINE void step_##op##_##name(uintptr_t target, uintptr_t origin) \
    { \
        typedef Type vector __attribute__((vector_size(WIDTH), aligned(1), may_alias)); \
        vector a = *(vector *)target, b = *(const vector *)origin; \
        *(vector *)target = (vector)LANES_##op(a, b); \
    } \
    TARGET static void op##_##name(uintptr_t target, ptrdiff_t target_stride, uintptr_t origin, \
                                   ptrdiff_t origin_stride, size_t size, size_t count) \
    { \
        reduce_blocks(step_##op##_##name, (NARROWER)[SHMWIN_##name][SHMWIN_##op], sizeof(Type), \
                      target, target_stride, origin, origin_stride, size, count); \
    }

// Only order depends on the sign. All else is done on unsigned lanes, which wrap.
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

#define ENTRY(op, name, served_as) [SHMWIN_##name][SHMWIN_##op] = op##_##served_as,
#define INTEGER_ENTRIES(bits) \
    ORDER_OPS(ENTRY, I##bits, I##bits) \
    ORDER_OPS(ENTRY, U##bits, U##bits) \
    SIGNLESS_OPS(ENTRY, I##bits, U##bits) SIGNLESS_OPS(ENTRY, U##bits, U##bits)
#define REAL_ENTRIES(name) \
    ORDER_OPS(ENTRY, name, name) NUMBER_OPS(ENTRY, name, name) ENTRY(SUM, COMPLEX_##name, name)

#define REDUCERS \
    INTEGER_ENTRIES(8) \
    INTEGER_ENTRIES(16) INTEGER_ENTRIES(32) INTEGER_ENTRIES(64) REAL_ENTRIES(F32) REAL_ENTRIES(F64)

#endif
