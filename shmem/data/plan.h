// A flattened datatype: the steps that visit its bytes in order. Regular parts are nested strides,
// so their plan is small however many blocks they have; irregular parts are lists of offsets.
#pragma once

#include "shmem/base.h"

enum {
    // Every loop at least doubles a plan's bytes, so one that fits in memory has no more levels.
    SHMWIN_PLAN_LEVELS = 63,
    // A group of blocks joins a list only if it takes no more entries than this.
    SHMWIN_PLAN_LISTED = 8,
};

// Either `count` blocks of `size` bytes or, with size 0, the end of a loop of `count` laps.
struct shmwin_step {
    size_t size, count;
    ptrdiff_t stride; // between blocks or laps
    ptrdiff_t offset; // of the first block
    union {
        const int32_t *list; // unless NULL, block i is at offset + list[i], and list[0] is 0
        struct {
            uint32_t length; // of the body, in steps
            uint32_t level;  // above that of every loop in the body
        } loop;
    };
};

// The bytes from `low` up to but without `high`.
struct shmwin_span {
    ptrdiff_t low, high;
};

struct shmwin_plan {
    const struct shmwin_step *steps;
    size_t length;
    size_t levels;
    ptrdiff_t extent; // from one item of the type to the next
    struct shmwin_span span;
};

// Widens `span` to cover `count` > 0 copies of itself, `stride` apart. False on overflow.
SHMWIN_INLINE bool shmwin_span_repeat(struct shmwin_span *span, size_t count, ptrdiff_t stride)
{
    ptrdiff_t reach;
    if (__builtin_mul_overflow(count - 1, stride, &reach))
        return false;
    return reach < 0 ? !__builtin_add_overflow(span->low, reach, &span->low)
                     : !__builtin_add_overflow(span->high, reach, &span->high);
}

// Makes a step of `count` > 0 blocks of `size` > 0 bytes, and finds its span. False on overflow.
SHMWIN_INLINE bool shmwin_step_set(struct shmwin_step *step, ptrdiff_t offset, size_t size,
                                   size_t count, ptrdiff_t stride, struct shmwin_span *span)
{
    bool is_run = stride == (ptrdiff_t)size;
    step->size = is_run ? size * count : size;
    step->count = is_run ? 1 : count;
    step->stride = stride;
    step->offset = offset;
    step->list = NULL;
    span->low = offset;
    return !__builtin_add_overflow(offset, size, &span->high) &&
           shmwin_span_repeat(span, count, stride);
}

// Makes `blocks` stand for `count` copies of itself, `stride` apart, if one step can.
SHMWIN_INLINE bool shmwin_step_repeat(struct shmwin_step *blocks, size_t count, ptrdiff_t stride)
{
    if (count == 1)
        return true;
    if (blocks->list)
        return false;
    if (blocks->count > 1) {
        if ((size_t)stride != (size_t)blocks->stride * blocks->count)
            return false;
        blocks->count *= count;
    } else if (stride == (ptrdiff_t)blocks->size) {
        blocks->size *= count;
    } else {
        blocks->count = count;
        blocks->stride = stride;
    }
    return true;
}

// Writes a plan into the caller's memory. Each call that adds blocks or closes a loop uses at most
// one step and SHMWIN_PLAN_LISTED list entries.
struct shmwin_planner {
    struct shmwin_step *steps;
    int32_t *entries;
    size_t length, listed;
    bool overflowed;
    struct shmwin_body { // of the innermost open loop, or of the whole plan
        size_t first;
        size_t levels;
        struct shmwin_span span;
    } body;
};

void shmwin_planner_start(struct shmwin_planner *planner, struct shmwin_step *steps,
                          int32_t *entries);
void shmwin_planner_add(struct shmwin_planner *planner, ptrdiff_t offset, size_t size, size_t count,
                        ptrdiff_t stride);

// What is added between these two calls runs `count` > 0 times, `stride` further on each time.
struct shmwin_body shmwin_planner_open_loop(struct shmwin_planner *planner);
void shmwin_planner_close_loop(struct shmwin_planner *planner, const struct shmwin_body *outer,
                               size_t count, ptrdiff_t stride);

// False if an offset does not fit in ptrdiff_t. At least one byte must have been added.
bool shmwin_planner_finish(const struct shmwin_planner *planner, ptrdiff_t extent,
                           struct shmwin_plan *plan);
