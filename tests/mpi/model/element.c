#include "tests/mpi/model/element.h"

#include <string.h>

#include "tests/mpi/support/check.h"

// clang-format off
#define FORM_OF(c_type) _Generic((c_type)0, float: REAL, double: REAL, long double: REAL, \
                                 default: (c_type)-1 > 0 ? UNSIGNED : SIGNED)
#define FIELD(c_type, offset) {FORM_OF(c_type), sizeof(c_type), offset}
#define ONE(type, family, c_type) {#type, type, family, sizeof(c_type), {FIELD(c_type, 0)}}
// In all of MPI's types of two fields, the struct is two slots of the wider field's size.
#define SLOT(first, second) sizeof(union { first a; second b; })
#define TWO(type, family, first, second) \
    {#type, type, family, 2 * SLOT(first, second), \
     {FIELD(first, 0), FIELD(second, SLOT(first, second))}}
// clang-format on

const struct element elements[] = {
    ONE(MPI_SIGNED_CHAR, C_INTEGER, signed char),
    ONE(MPI_UNSIGNED_CHAR, C_INTEGER, unsigned char),
    ONE(MPI_SHORT, C_INTEGER, short),
    ONE(MPI_UNSIGNED_SHORT, C_INTEGER, unsigned short),
    ONE(MPI_INT, C_INTEGER, int),
    ONE(MPI_UNSIGNED, C_INTEGER, unsigned),
    ONE(MPI_LONG, C_INTEGER, long),
    ONE(MPI_UNSIGNED_LONG, C_INTEGER, unsigned long),
    ONE(MPI_LONG_LONG, C_INTEGER, long long),
    ONE(MPI_UNSIGNED_LONG_LONG, C_INTEGER, unsigned long long),
    ONE(MPI_INT8_T, C_INTEGER, int8_t),
    ONE(MPI_UINT8_T, C_INTEGER, uint8_t),
    ONE(MPI_INT16_T, C_INTEGER, int16_t),
    ONE(MPI_UINT16_T, C_INTEGER, uint16_t),
    ONE(MPI_INT32_T, C_INTEGER, int32_t),
    ONE(MPI_UINT32_T, C_INTEGER, uint32_t),
    ONE(MPI_INT64_T, C_INTEGER, int64_t),
    ONE(MPI_UINT64_T, C_INTEGER, uint64_t),
    ONE(MPI_INTEGER, OTHER_INTEGER, MPI_Fint),
    ONE(MPI_INTEGER1, OTHER_INTEGER, int8_t),
    ONE(MPI_INTEGER2, OTHER_INTEGER, int16_t),
    ONE(MPI_INTEGER4, OTHER_INTEGER, int32_t),
    ONE(MPI_INTEGER8, OTHER_INTEGER, int64_t),
    ONE(MPI_AINT, OTHER_INTEGER, MPI_Aint),
    ONE(MPI_OFFSET, OTHER_INTEGER, MPI_Offset),
    ONE(MPI_COUNT, OTHER_INTEGER, MPI_Count),
    ONE(MPI_FLOAT, FLOATING, float),
    ONE(MPI_DOUBLE, FLOATING, double),
    ONE(MPI_LONG_DOUBLE, FLOATING, long double),
    ONE(MPI_REAL, FLOATING, float),
    ONE(MPI_DOUBLE_PRECISION, FLOATING, double),
    ONE(MPI_REAL4, FLOATING, float),
    ONE(MPI_REAL8, FLOATING, double),
    ONE(MPI_C_BOOL, LOGICAL, uint8_t),
    ONE(MPI_CXX_BOOL, LOGICAL, uint8_t),
    ONE(MPI_LOGICAL, LOGICAL, MPI_Fint),
    ONE(MPI_BYTE, BYTE, uint8_t),
    ONE(MPI_CHAR, TEXT, char),
    ONE(MPI_WCHAR, TEXT, wchar_t),
    ONE(MPI_CHARACTER, TEXT, char),
    TWO(MPI_C_FLOAT_COMPLEX, COMPLEX, float, float),
    TWO(MPI_C_DOUBLE_COMPLEX, COMPLEX, double, double),
    TWO(MPI_C_LONG_DOUBLE_COMPLEX, COMPLEX, long double, long double),
    TWO(MPI_CXX_FLOAT_COMPLEX, COMPLEX, float, float),
    TWO(MPI_CXX_DOUBLE_COMPLEX, COMPLEX, double, double),
    TWO(MPI_CXX_LONG_DOUBLE_COMPLEX, COMPLEX, long double, long double),
    TWO(MPI_COMPLEX, COMPLEX, float, float),
    TWO(MPI_DOUBLE_COMPLEX, COMPLEX, double, double),
    TWO(MPI_COMPLEX8, COMPLEX, float, float),
    TWO(MPI_COMPLEX16, COMPLEX, double, double),
    TWO(MPI_FLOAT_INT, PAIR, float, int),
    TWO(MPI_DOUBLE_INT, PAIR, double, int),
    TWO(MPI_LONG_INT, PAIR, long, int),
    TWO(MPI_2INT, PAIR, int, int),
    TWO(MPI_SHORT_INT, PAIR, short, int),
    TWO(MPI_LONG_DOUBLE_INT, PAIR, long double, int),
    TWO(MPI_2REAL, PAIR, float, float),
    TWO(MPI_2DOUBLE_PRECISION, PAIR, double, double),
    TWO(MPI_2INTEGER, PAIR, MPI_Fint, MPI_Fint),
    {0},
};

enum { INTEGER = C_INTEGER | OTHER_INTEGER };

const struct operation operations[] = {
    {"MPI_MAX", MPI_MAX, INTEGER | FLOATING},
    {"MPI_MIN", MPI_MIN, INTEGER | FLOATING},
    {"MPI_SUM", MPI_SUM, INTEGER | FLOATING | COMPLEX},
    {"MPI_PROD", MPI_PROD, INTEGER | FLOATING | COMPLEX},
    {"MPI_LAND", MPI_LAND, C_INTEGER | LOGICAL},
    {"MPI_LOR", MPI_LOR, C_INTEGER | LOGICAL},
    {"MPI_LXOR", MPI_LXOR, C_INTEGER | LOGICAL},
    {"MPI_BAND", MPI_BAND, INTEGER | BYTE},
    {"MPI_BOR", MPI_BOR, INTEGER | BYTE},
    {"MPI_BXOR", MPI_BXOR, INTEGER | BYTE},
    {"MPI_MAXLOC", MPI_MAXLOC, PAIR},
    {"MPI_MINLOC", MPI_MINLOC, PAIR},
    {"MPI_REPLACE", MPI_REPLACE, ~0U},
    {"MPI_NO_OP", MPI_NO_OP, ~0U},
    {0},
};

const struct element *element_of(MPI_Datatype type)
{
    const struct element *element = elements;
    while (element->name && element->type != type)
        element++;
    CHECK(element->name);
    return element;
}

union reals {
    float single;
    double twice;
    long double wide;
};

// Both supported processors are little-endian.
static uint64_t load_bits(const struct field *field, const char *value)
{
    uint64_t bits = 0;
    memcpy(&bits, value + field->offset, field->size);
    return bits;
}

static void store_bits(const struct field *field, char *value, uint64_t bits)
{
    memcpy(value + field->offset, &bits, field->size);
}

// A long double holds any 64-bit integer exactly.
static long double load(const struct field *field, const char *value)
{
    if (field->form == REAL) {
        union reals real = {.wide = 0};
        memcpy(&real, value + field->offset, field->size);
        return field->size == 4 ? real.single : field->size == 8 ? real.twice : real.wide;
    }
    uint64_t bits = load_bits(field, value), sign = (uint64_t)1 << (8 * field->size - 1);
    return (long double)bits - (field->form == SIGNED && bits & sign ? 2 * (long double)sign : 0);
}

static void store(const struct field *field, char *value, long double number)
{
    if (field->form != REAL) {
        store_bits(field, value, (uint64_t)(int64_t)number);
        return;
    }
    union reals real;
    memset(&real, 0, sizeof real);
    if (field->size == 4)
        real.single = (float)number;
    else if (field->size == 8)
        real.twice = (double)number;
    else
        real.wide = number;
    memcpy(value + field->offset, &real, field->size);
}

static uint64_t random_bits(size_t size, struct rng *rng)
{
    uint64_t sign = (uint64_t)1 << (8 * size - 1), any = rng_next(rng);
    const uint64_t choices[] = {0, 0, 1, UINT64_MAX, sign, sign - 1, any % 16, any, any, any};
    return choices[rng_below(rng, SHMWIN_COUNT_OF(choices))];
}

void element_randomize(const struct element *element, void *value, struct rng *rng)
{
    for (const struct field *field = element->fields; field < element->fields + 2 && field->size;
         field++) {
        if (element->family == LOGICAL)
            store_bits(field, value, rng_below(rng, 2));
        else if (element->family == PAIR)
            store(field, value, (long double)rng_below(rng, 5) - 2);
        else if (field->form == REAL)
            store(field, value, ((long double)rng_below(rng, 801) - 400) / 4);
        else
            store_bits(field, value, random_bits(field->size, rng));
    }
}

static void copy_fields(const struct element *element, char *to, const char *from)
{
    for (const struct field *field = element->fields; field < element->fields + 2; field++)
        memcpy(to + field->offset, from + field->offset, field->size);
}

static bool origin_wins(const struct element *element, MPI_Op op, const char *target,
                        const char *origin)
{
    const struct field *value = &element->fields[0], *index = &element->fields[1];
    long double old = load(value, target), offered = load(value, origin);
    if (old == offered)
        return element->family == PAIR && load(index, origin) < load(index, target);
    return (offered > old) == (op == MPI_MAX || op == MPI_MAXLOC);
}

static uint64_t combine_bits(MPI_Op op, uint64_t a, uint64_t b)
{
    if (op == MPI_SUM || op == MPI_PROD)
        return op == MPI_SUM ? a + b : a * b;
    if (op == MPI_LAND || op == MPI_LOR)
        return op == MPI_LAND ? a && b : a || b;
    if (op == MPI_BAND || op == MPI_BOR)
        return op == MPI_BAND ? a & b : a | b;
    return op == MPI_LXOR ? !a != !b : a ^ b;
}

// A real number is a complex one with no imaginary part.
static void combine_numbers(const struct element *element, MPI_Op op, char *target,
                            const char *origin)
{
    const struct field *real = &element->fields[0], *imaginary = &element->fields[1];
    long double a = load(real, target), b = imaginary->size ? load(imaginary, target) : 0;
    long double c = load(real, origin), d = imaginary->size ? load(imaginary, origin) : 0;
    store(real, target, op == MPI_SUM ? a + c : a * c - b * d);
    if (imaginary->size)
        store(imaginary, target, op == MPI_SUM ? b + d : a * d + b * c);
}

void element_apply(const struct element *element, MPI_Op op, void *target, const void *origin)
{
    const struct field *field = &element->fields[0];
    if (op == MPI_NO_OP)
        return;
    if (op == MPI_REPLACE) {
        copy_fields(element, target, origin);
    } else if (op == MPI_MAX || op == MPI_MIN || element->family == PAIR) {
        if (origin_wins(element, op, target, origin))
            copy_fields(element, target, origin);
    } else if (field->form == REAL) {
        combine_numbers(element, op, target, origin);
    } else {
        store_bits(field, target,
                   combine_bits(op, load_bits(field, target), load_bits(field, origin)));
    }
}

void element_normalize(const struct element *element, void *actual, const void *expected)
{
    for (const struct field *field = element->fields; field < element->fields + 2; field++)
        if (field->form == REAL && load(field, actual) == load(field, expected))
            memcpy((char *)actual + field->offset, (const char *)expected + field->offset,
                   field->size);
}
