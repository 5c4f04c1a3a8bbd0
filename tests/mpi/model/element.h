// The standard's predefined types and reductions, written from its tables with no help from Open
// MPI or shmwin.
#pragma once

#include <mpi.h>
#include <stdbool.h>

#include "tests/core/support/random.h"

enum family {
    C_INTEGER = 1 << 0,
    OTHER_INTEGER = 1 << 1, // Fortran's and the multi-language ones
    FLOATING = 1 << 2,
    LOGICAL = 1 << 3,
    COMPLEX = 1 << 4,
    BYTE = 1 << 5,
    PAIR = 1 << 6,
    TEXT = 1 << 7,
    SWAPPABLE = C_INTEGER | OTHER_INTEGER | LOGICAL | BYTE,
};

struct field {
    enum { SIGNED, UNSIGNED, REAL } form;
    size_t size; // 0 for the second field of a type that has one
    size_t offset;
};

struct element {
    const char *name;
    MPI_Datatype type;
    enum family family;
    size_t extent;
    struct field fields[2];
};

struct operation {
    const char *name;
    MPI_Op op;
    unsigned families; // those that the standard defines it for
};

// Both end with an entry that has no name.
extern const struct element elements[];
extern const struct operation operations[];

const struct element *element_of(MPI_Datatype type);

// None of these touches the gaps of a pair, and none needs alignment.

// Favours zeros, ties and extremes. Floating values are such that one operation on them is exact.
void element_randomize(const struct element *element, void *value, struct rng *rng);
void element_apply(const struct element *element, MPI_Op op, void *target, const void *origin);

// Copies expected over actual if they are equal as numbers. Bytes can be compared afterwards,
// whatever the padding of a long double or the sign of a zero.
void element_normalize(const struct element *element, void *actual, const void *expected);
