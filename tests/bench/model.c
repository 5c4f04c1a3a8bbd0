#include "tests/bench/model.h"

#include <stdint.h>
#include <string.h>

#include "tests/bench/fail.h"

// Prime periods, so that data which lands in the wrong place differs from what belongs there.
static const size_t periods[] = {[ORIGIN_SIDE] = 251, [TARGET_SIDE] = 241};

static size_t pattern(enum side side, size_t index)
{
    return (index + side) % periods[side] + 1;
}

void model_fill(char *memory, enum side side, enum effect effect, const struct shape *shape)
{
    size_t span = shape_span(shape);
    if (effect == COUNTS) {
        memset(memory, 0, span);
        return;
    }
    // Small whole numbers add exactly, in any order.
    size_t size = effect == ADDS ? sizeof(double) : 1, period = periods[side] * size;
    for (size_t at = 0; at < period && at + size <= span; at += size) {
        size_t value = pattern(side, at / size);
        if (effect == ADDS)
            memcpy(memory + at, &(double){(double)value}, size);
        else
            memory[at] = (char)value;
    }
    for (size_t at = period; at < span; at += period)
        memcpy(memory + at, memory, span - at < period ? span - at : period);
}

static void add(double *to, const double *from, size_t bytes, long repetitions)
{
    for (size_t i = 0; i < bytes / sizeof *to; i++)
        to[i] += from[i] * (double)repetitions;
}

static void apply(char *origin, char *target, enum effect effect, size_t bytes, long repetitions)
{
    switch (effect) {
    case PUTS:
        memcpy(target, origin, bytes);
        break;
    case GETS:
        memcpy(origin, target, bytes);
        break;
    case ADDS:
        add((double *)target, (double *)origin, bytes, repetitions);
        break;
    case COUNTS:
        *(int64_t *)target += repetitions;
        break;
    case NOTHING:
        break;
    }
}

// It is kept, since fresh pages would take longer than the measurement.
static char *scratch(size_t bytes)
{
    static char *memory;
    static size_t room;
    if (bytes > room) {
        free(memory);
        memory = allocated(malloc(room = bytes));
    }
    return memory;
}

bool model_agrees(const char *memory, enum side side, enum effect effect, const struct shape *shape,
                  long repetitions)
{
    size_t span = shape_span(shape);
    char *origin = scratch(2 * span), *target = origin + span;
    model_fill(origin, ORIGIN_SIDE, effect, shape);
    model_fill(target, TARGET_SIDE, effect, shape);
    for (int block = 0; block < shape->blocks; block++)
        apply(origin + shape_origin_offset(shape, block),
              target + shape_target_offset(shape, block), effect, (size_t)shape->block_bytes,
              repetitions);
    return memcmp(memory, side == ORIGIN_SIDE ? origin : target, span) == 0;
}
