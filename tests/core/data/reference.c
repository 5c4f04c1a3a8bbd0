#include "tests/core/data/reference.h"

#include <string.h>

// Holds every 64-bit integer, signed or not, and the small whole numbers of the other types.
__extension__ typedef __int128 number;

enum family { INTEGER, REAL, COMPLEX, PAIR };

// An element is one or two scalars.
static const struct form {
    enum family family;
    enum shmwin_type parts[2];
} forms[SHMWIN_TYPES] = {
#define INTEGER_FORM(name, Type) [SHMWIN_##name] = {INTEGER, {SHMWIN_##name}},
#define REAL_FORMS(name, Type) \
    [SHMWIN_##name] = {REAL, {SHMWIN_##name}}, \
    [SHMWIN_COMPLEX_##name] = {COMPLEX, {SHMWIN_##name, SHMWIN_##name}},
#define PAIR_FORM(value, index) \
    [SHMWIN_##value##_##index] = {PAIR, {SHMWIN_##value, SHMWIN_##index}}
    PAIR_FORM(I16, I32),         PAIR_FORM(I32, I32),
    PAIR_FORM(I64, I32),         PAIR_FORM(I64, I64),
    PAIR_FORM(F32, I32),         PAIR_FORM(F32, F32),
    PAIR_FORM(F64, I32),         PAIR_FORM(F64, F64),
    PAIR_FORM(LONG_DOUBLE, I32), SHMWIN_INTEGER_TYPES(INTEGER_FORM) SHMWIN_REAL_TYPES(REAL_FORMS)};

struct value {
    number part[2];
};

#define LOAD(name, Type, Via) \
    if (type == SHMWIN_##name) { \
        Type scalar; \
        memcpy(&scalar, from, sizeof scalar); \
        return (Via)scalar; \
    }
#define LOAD_INTEGER(name, Type) LOAD(name, Type, number)
#define LOAD_REAL(name, Type) LOAD(name, Type, int)

static number load_scalar(enum shmwin_type type, const void *from)
{
    SHMWIN_INTEGER_TYPES(LOAD_INTEGER)
    SHMWIN_REAL_TYPES(LOAD_REAL)
    fail();
    return 0;
}

#define STORE(name, Type) \
    if (type == SHMWIN_##name) \
        memcpy(to, &(Type){(Type)(int64_t)value}, sizeof(Type));

static void store_scalar(enum shmwin_type type, void *to, number value)
{
    SHMWIN_INTEGER_TYPES(STORE)
    SHMWIN_REAL_TYPES(STORE)
}

static struct value load(enum shmwin_type type, const char *from)
{
    const struct form *form = &forms[type];
    struct value value = {{load_scalar(form->parts[0], from)}};
    if (form->family >= COMPLEX)
        value.part[1] = load_scalar(form->parts[1], from + shmwin_type_size(form->parts[0]));
    return value;
}

static void store(enum shmwin_type type, char *to, struct value value)
{
    const struct form *form = &forms[type];
    store_scalar(form->parts[0], to, value.part[0]);
    if (form->family >= COMPLEX)
        store_scalar(form->parts[1], to + shmwin_type_size(form->parts[0]), value.part[1]);
}

bool reference_has(enum shmwin_op op, enum shmwin_type type)
{
    enum family family = forms[type].family;
    switch (op) {
    case SHMWIN_REPLACE:
    case SHMWIN_NO_OP:
        return true;
    case SHMWIN_MAXLOC:
    case SHMWIN_MINLOC:
        return family == PAIR;
    case SHMWIN_SUM:
    case SHMWIN_PROD:
        return family != PAIR;
    case SHMWIN_MAX:
    case SHMWIN_MIN:
        return family == INTEGER || family == REAL;
    default:
        return family == INTEGER;
    }
}

void reference_random(struct rng *rng, enum shmwin_type type, void *element)
{
    struct value value = {{(number)rng_below(rng, 9) - 4, (number)rng_below(rng, 9) - 4}};
    if (forms[type].family == INTEGER && rng_below(rng, 2))
        value.part[0] = rng_next(rng) << rng_below(rng, 64);
    store(type, element, value);
}

static number combine_scalars(enum shmwin_op op, number a, number b)
{
    const number results[SHMWIN_OPS] = {
        [SHMWIN_MAX] = a > b ? a : b,
        [SHMWIN_MIN] = a < b ? a : b,
        [SHMWIN_SUM] = a + b,
        [SHMWIN_PROD] = (number)((uint64_t)a * (uint64_t)b),
        [SHMWIN_LAND] = a != 0 && b != 0,
        [SHMWIN_LOR] = a != 0 || b != 0,
        [SHMWIN_LXOR] = (a != 0) != (b != 0),
        [SHMWIN_BAND] = a & b,
        [SHMWIN_BOR] = a | b,
        [SHMWIN_BXOR] = a ^ b,
    };
    return results[op];
}

static struct value combine(enum shmwin_op op, enum family family, struct value a, struct value b)
{
    const number *x = a.part, *y = b.part;
    if (family == PAIR) {
        if (x[0] == y[0])
            return x[1] < y[1] ? a : b;
        return (x[0] > y[0]) == (op == SHMWIN_MAXLOC) ? a : b;
    }
    if (family == COMPLEX && op == SHMWIN_PROD)
        return (struct value){{x[0] * y[0] - x[1] * y[1], x[0] * y[1] + x[1] * y[0]}};
    return (struct value){{combine_scalars(op, x[0], y[0]), combine_scalars(op, x[1], y[1])}};
}

void reference_combine(enum shmwin_op op, enum shmwin_type type, void *target, const void *origin)
{
    if (op == SHMWIN_REPLACE)
        memcpy(target, origin, shmwin_type_size(type));
    else if (op != SHMWIN_NO_OP)
        store(type, target,
              combine(op, forms[type].family, load(type, target), load(type, origin)));
}

bool reference_equal(enum shmwin_type type, const void *a, const void *b)
{
    struct value x = load(type, a), y = load(type, b);
    return x.part[0] == y.part[0] && x.part[1] == y.part[1];
}
