#include "shmem/data/reduce.h"

#include "shmem/data/combine.h"
#include "shmem/data/kernels.h"

// The empty asm keeps the compiler from vectorising what are only ever short tails.
#define REDUCER(op, name) \
    static void op##_##name(uintptr_t target, ptrdiff_t target_stride, uintptr_t origin, \
                            ptrdiff_t origin_stride, size_t size, size_t count) \
    { \
        const size_t element = sizeof(struct shmwin_cell_##name); \
        if (size == element) { \
            for (; count; \
                 count--, target += (size_t)target_stride, origin += (size_t)origin_stride) \
                shmwin_combine_##name(SHMWIN_##op, (void *)target, (const void *)origin); \
        } \
        for (; count; count--, target += (size_t)target_stride, origin += (size_t)origin_stride) { \
            for (size_t at = 0; at < size; at += element) { \
                shmwin_combine_##name(SHMWIN_##op, (void *)(target + at), (void *)(origin + at)); \
                __asm__ volatile(""); \
            } \
        } \
    }
#define ENTRY(op, name) [SHMWIN_##name][SHMWIN_##op] = op##_##name,

#define PAIR_OPS(X, name) X(MAXLOC, name) X(MINLOC, name)
#define COMPLEX_OPS(X, name) X(SUM, name) X(PROD, name)
#define REAL_OPS(X, name) COMPLEX_OPS(X, name) X(MAX, name) X(MIN, name)
#define INTEGER_OPS(X, name) \
    REAL_OPS(X, name) \
    X(LAND, name) X(LOR, name) X(LXOR, name) X(BAND, name) X(BOR, name) X(BXOR, name)

#define INTEGER(name, ...) INTEGER_OPS(EACH, name)
#define REAL(name, ...) REAL_OPS(EACH, name)
#define COMPLEX(name, ...) COMPLEX_OPS(EACH, name)
#define PAIR(name, ...) PAIR_OPS(EACH, name)
#define EVERY_OP_OF_EVERY_TYPE \
    SHMWIN_INTEGER_TYPES(INTEGER) \
    SHMWIN_REAL_TYPES(REAL) SHMWIN_COMPLEX_TYPES(COMPLEX) SHMWIN_PAIR_TYPES(PAIR)

#define EACH REDUCER
EVERY_OP_OF_EVERY_TYPE
#undef EACH

#define EACH ENTRY
shmwin_reducers shmwin_scalar_reducers = {EVERY_OP_OF_EVERY_TYPE};
