// Random nested layouts, each built twice: as a plan, and as the plain list of its bytes' offsets.
#pragma once

#include "shmem/data/cursor.h"
#include "tests/core/support/support.h"

enum { SHAPE_STEPS = 512 };

struct shape {
    ptrdiff_t *offsets; // of each byte, in order; no two are equal
    size_t bytes;
    ptrdiff_t low, high;

    struct shmwin_plan plan;
    size_t items;
    struct shmwin_step steps[SHAPE_STEPS];
    int32_t entries[SHAPE_STEPS * SHMWIN_PLAN_LISTED];

    unsigned char *memory, *expected; // `room` equal random bytes each, with a margin at both ends
    size_t room;
};

// At least `bytes` in blocks of whole `unit`s, with gaps of up to about `spread` bytes.
struct shape *shape_new(struct rng *rng, size_t unit, size_t bytes, size_t spread);

struct shape *shape_new_run(struct rng *rng, size_t bytes);

// Fails the test unless `memory` is as `expected`.
void shape_check_and_free(struct shape *shape);

void shape_cursor(const struct shape *shape, struct shmwin_cursor *cursor);

// Where the shape's i-th byte is in `memory` and `expected`.
size_t shape_index(const struct shape *shape, size_t i);
