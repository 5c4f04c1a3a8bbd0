// The loops that time collectives on MPI_COMM_WORLD, which has the benchmark's window.
#pragma once

#include "tests/bench/operation.h"

// NULL if there is none of that name.
const struct operation *collective_named(const char *name);
