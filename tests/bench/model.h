// What memory holds before and after a measurement, worked out without MPI.
#pragma once

#include "tests/bench/operation.h"

enum side { ORIGIN_SIDE, TARGET_SIDE };

// Gives one span of the shape its first contents.
void model_fill(char *memory, enum side side, enum effect effect, const struct shape *shape);

// Whether the span, gaps included, is right after so many repetitions.
bool model_agrees(const char *memory, enum side side, enum effect effect, const struct shape *shape,
                  long repetitions);
