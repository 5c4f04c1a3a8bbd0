// The operations of a reduction, and the elements that they work on, by representation.
#pragma once

#include "shmem/base.h"

enum shmwin_op {
    SHMWIN_MAX,
    SHMWIN_MIN,
    SHMWIN_SUM,
    SHMWIN_PROD,
    SHMWIN_LAND,
    SHMWIN_BAND,
    SHMWIN_LOR,
    SHMWIN_BOR,
    SHMWIN_LXOR,
    SHMWIN_BXOR,
    SHMWIN_MAXLOC,
    SHMWIN_MINLOC,
    SHMWIN_REPLACE,
    SHMWIN_NO_OP,
    SHMWIN_OPS // how many there are; also stands for "no such op"
};

#if __LDBL_MANT_DIG__ == 113
typedef long double shmwin_f128;
typedef long double _Complex shmwin_complex_f128;
#else
typedef __float128 shmwin_f128;
typedef float _Complex shmwin_complex_f128 __attribute__((mode(TC)));
#endif

// Open MPI has half precision only where the compiler has.
#ifdef __FLT16_MAX__
__extension__ typedef _Float16 shmwin_f16;
__extension__ typedef _Float16 _Complex shmwin_complex_f16;
#define SHMWIN_IF_HALF(row) row
#else
#define SHMWIN_IF_HALF(row)
#endif

// Each list calls X(name, C type). Booleans and Fortran's logicals are integers.
#define SHMWIN_INTEGER_TYPES(X) \
    X(I8, int8_t) \
    X(I16, int16_t) \
    X(I32, int32_t) \
    X(I64, int64_t) \
    X(U8, uint8_t) \
    X(U16, uint16_t) \
    X(U32, uint32_t) \
    X(U64, uint64_t)

#define SHMWIN_REAL_TYPES(X) \
    X(F32, float) \
    X(F64, double) \
    X(F128, shmwin_f128) \
    X(LONG_DOUBLE, long double) \
    SHMWIN_IF_HALF(X(F16, shmwin_f16))

#define SHMWIN_COMPLEX_TYPES(X) \
    X(COMPLEX_F32, float _Complex) \
    X(COMPLEX_F64, double _Complex) \
    X(COMPLEX_F128, shmwin_complex_f128) \
    X(COMPLEX_LONG_DOUBLE, long double _Complex) \
    SHMWIN_IF_HALF(X(COMPLEX_F16, shmwin_complex_f16))

// X(name, type of the value, type of the index)
#define SHMWIN_PAIR_TYPES(X) \
    X(I16_I32, int16_t, int32_t) \
    X(I32_I32, int32_t, int32_t) \
    X(I64_I32, int64_t, int32_t) \
    X(I64_I64, int64_t, int64_t) \
    X(F32_I32, float, int32_t) \
    X(F32_F32, float, float) \
    X(F64_I32, double, int32_t) \
    X(F64_F64, double, double) \
    X(LONG_DOUBLE_I32, long double, int32_t)

#define SHMWIN_TYPE_LIST(SCALAR, PAIR) \
    SHMWIN_INTEGER_TYPES(SCALAR) \
    SHMWIN_REAL_TYPES(SCALAR) SHMWIN_COMPLEX_TYPES(SCALAR) SHMWIN_PAIR_TYPES(PAIR)

#define SHMWIN_ENUMERATOR(name, ...) SHMWIN_##name,
enum shmwin_type { SHMWIN_TYPE_LIST(SHMWIN_ENUMERATOR, SHMWIN_ENUMERATOR) SHMWIN_TYPES };

// In a C array, some pairs have a gap before or after their index, which must never be written.
struct shmwin_element {
    uint8_t size;   // without gaps
    uint8_t extent; // with gaps
    uint8_t index_size, index_offset;
};

extern const struct shmwin_element shmwin_elements[SHMWIN_TYPES];

SHMWIN_INLINE size_t shmwin_type_size(enum shmwin_type type)
{
    return shmwin_elements[type].size;
}

SHMWIN_INLINE size_t shmwin_type_extent(enum shmwin_type type)
{
    return shmwin_elements[type].extent;
}

SHMWIN_INLINE bool shmwin_type_is_integer(enum shmwin_type type)
{
    return type <= SHMWIN_U64;
}

// Whether an element is 1, 2, 4 or 8 bytes without a gap, which one CPU atomic can update.
SHMWIN_INLINE bool shmwin_type_is_word(enum shmwin_type type)
{
    return shmwin_type_size(type) <= sizeof(uint64_t) && type != SHMWIN_I16_I32;
}
