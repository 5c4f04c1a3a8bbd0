// Runs of numbers that a collective's result can be computed from.
#pragma once

#include "tests/mpi/support/suite.h"

static inline void fill(long *values, int count, long first)
{
    for (int i = 0; i < count; i++)
        values[i] = first + i;
}

static inline void check_values(const long *values, int count, long first, long step)
{
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(values[i], first + step * i);
}
