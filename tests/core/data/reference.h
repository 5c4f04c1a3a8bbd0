// The reductions as the MPI standard defines them, on packed elements, written apart from shmem/.
#pragma once

#include "shmem/data/element.h"
#include "tests/core/support/support.h"

enum { LARGEST_ELEMENT = 32 };

bool reference_has(enum shmwin_op op, enum shmwin_type type);

// Integers take any value. Other numbers are small and whole, so that results are exact in every
// precision and ties are common.
void reference_random(struct rng *rng, enum shmwin_type type, void *element);

void reference_combine(enum shmwin_op op, enum shmwin_type type, void *target, const void *origin);

// By value: long double has bytes that mean nothing.
bool reference_equal(enum shmwin_type type, const void *a, const void *b);
