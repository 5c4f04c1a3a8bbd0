// A position in a sequence of bytes that lie scattered in memory. Cursors live on the stack,
// allocate nothing and never touch the memory, so their addresses may be another process's.
#pragma once

#include "shmem/data/plan.h"

#include <string.h>

// `count` blocks of `size` bytes, `stride` apart.
struct shmwin_strip {
    uintptr_t at;
    ptrdiff_t stride;
    size_t size, count;
};

// Where equal blocks are: block i is at `at` + i * `stride` or, given a list, at `at` + list[i].
struct shmwin_blocks {
    uintptr_t at;
    ptrdiff_t stride;
    const int32_t *list;
};

struct shmwin_cursor {
    struct shmwin_blocks blocks; // what is left of the current step
    size_t size, count;          // both 0 at the end
    size_t done;                 // bytes of the first block that are behind the cursor

    const struct shmwin_step *step; // the current one; NULL if none follows, and the rest is unset
    uintptr_t base;                 // the address of the current item, moved on by the loops
    const struct shmwin_plan *plan;
    size_t items; // the current one and those to come
    size_t laps[SHMWIN_PLAN_LEVELS];
};

SHMWIN_INLINE struct shmwin_blocks shmwin_step_blocks(const struct shmwin_step *step,
                                                      uintptr_t base)
{
    return (struct shmwin_blocks){base + (uintptr_t)step->offset, step->stride, step->list};
}

// Starts a cursor over `count` > 0 items of a plan, which must outlive the cursor.
SHMWIN_INLINE void shmwin_cursor_start(struct shmwin_cursor *cursor, const struct shmwin_plan *plan,
                                       uintptr_t base, size_t count)
{
    struct shmwin_step first = plan->steps[0];
    bool is_all = plan->length == 1 && shmwin_step_repeat(&first, count, plan->extent);
    cursor->blocks = shmwin_step_blocks(&first, base);
    cursor->size = first.size;
    cursor->count = first.count;
    cursor->done = 0;
    cursor->step = is_all ? NULL : plan->steps;
    cursor->base = base;
    cursor->plan = plan;
    cursor->items = count;
    if (plan->levels)
        memset(cursor->laps, 0, plan->levels * sizeof *cursor->laps);
}

SHMWIN_INLINE void shmwin_cursor_strip(struct shmwin_cursor *cursor, struct shmwin_strip strip)
{
    cursor->blocks = (struct shmwin_blocks){.at = strip.at, .stride = strip.stride};
    cursor->size = strip.size;
    cursor->count = strip.count;
    cursor->done = 0;
    cursor->step = NULL;
    cursor->base = 0;
}

SHMWIN_INLINE void shmwin_cursor_run(struct shmwin_cursor *cursor, uintptr_t at, size_t bytes)
{
    shmwin_cursor_strip(cursor, (struct shmwin_strip){.at = at, .size = bytes, .count = 1});
}

// Advances past the next bytes and returns them: as many as form one strip, but at most
// `most_bytes` > 0. The cursor must not be at its end. A strip is cut between blocks, unless one
// block is more than `most_bytes`.
struct shmwin_strip shmwin_cursor_take(struct shmwin_cursor *cursor, size_t most_bytes);

// Advances by `bytes`, which the cursor must have left.
void shmwin_cursor_skip(struct shmwin_cursor *cursor, size_t bytes);

// The same for a new cursor, by division and not block by block. A byte must follow `offset`.
void shmwin_cursor_seek(struct shmwin_cursor *cursor, size_t offset);

// What follows serves loops that walk several cursors in step. They agree on a `size` no larger
// than any cursor's run and on a `count` that fits all, work on those blocks and pass them.

SHMWIN_INLINE uintptr_t shmwin_block_at(struct shmwin_blocks blocks, size_t i)
{
    return blocks.at + (blocks.list ? (uintptr_t)blocks.list[i] : i * (uintptr_t)blocks.stride);
}

SHMWIN_INLINE uintptr_t shmwin_cursor_address(const struct shmwin_cursor *cursor)
{
    return shmwin_block_at(cursor->blocks, 0) + cursor->done;
}

// How many bytes follow without a gap.
SHMWIN_INLINE size_t shmwin_cursor_run_length(const struct shmwin_cursor *cursor)
{
    return cursor->size - cursor->done;
}

// Cuts `count` so that as many blocks of `size` bytes fit in `bytes`; it rarely has to divide.
SHMWIN_INLINE size_t shmwin_blocks_within(size_t bytes, size_t size, size_t count)
{
    return count * size <= bytes ? count : bytes / size;
}

SHMWIN_INLINE size_t shmwin_cursor_fit(const struct shmwin_cursor *cursor, size_t size,
                                       size_t count)
{
    if (size == cursor->size)
        return shmwin_min(count, cursor->count);
    return shmwin_blocks_within(shmwin_cursor_run_length(cursor), size, count);
}

// The next blocks of `size` bytes: the cursor's own, or consecutive pieces of a longer one.
SHMWIN_INLINE struct shmwin_blocks shmwin_cursor_peek(const struct shmwin_cursor *cursor,
                                                      size_t size)
{
    if (size == cursor->size)
        return cursor->blocks;
    return (struct shmwin_blocks){.at = shmwin_cursor_address(cursor), .stride = (ptrdiff_t)size};
}

// Returns the next step with blocks and moves `base` to go with it; NULL after the last item.
SHMWIN_INLINE const struct shmwin_step *shmwin_cursor_step_after(struct shmwin_cursor *cursor,
                                                                 const struct shmwin_step *step,
                                                                 uintptr_t *base)
{
    const struct shmwin_plan *plan = cursor->plan;
    while (++step < plan->steps + plan->length) {
        if (step->size)
            return step;
        size_t *laps = &cursor->laps[step->loop.level];
        if (++*laps < step->count) {
            *base += (uintptr_t)step->stride;
            return step - step->loop.length;
        }
        *laps = 0;
        *base -= (step->count - 1) * (uintptr_t)step->stride;
    }
    *base += (uintptr_t)plan->extent;
    return --cursor->items ? plan->steps : NULL;
}

SHMWIN_INLINE void shmwin_cursor_enter(struct shmwin_cursor *cursor, const struct shmwin_step *step,
                                       uintptr_t base)
{
    cursor->step = step;
    cursor->base = base;
    cursor->size = step ? step->size : 0;
    cursor->count = step ? step->count : 0;
    if (step)
        cursor->blocks = shmwin_step_blocks(step, base);
}

SHMWIN_INLINE void shmwin_cursor_next_step(struct shmwin_cursor *cursor)
{
    uintptr_t base = cursor->base;
    const struct shmwin_step *step = cursor->step;
    step = step ? shmwin_cursor_step_after(cursor, step, &base) : NULL;
    shmwin_cursor_enter(cursor, step, base);
}

SHMWIN_INLINE void shmwin_cursor_pass(struct shmwin_cursor *cursor, size_t size, size_t count)
{
    if (size != cursor->size) {
        cursor->done += size * count;
        if (cursor->done < cursor->size)
            return;
        cursor->done = 0;
        count = 1;
    }
    cursor->count -= count;
    if (cursor->count == 0)
        shmwin_cursor_next_step(cursor);
    else if (cursor->blocks.list)
        cursor->blocks.list += count;
    else
        cursor->blocks.at += count * (uintptr_t)cursor->blocks.stride;
}

// Works on equal blocks, or declines them and does nothing.
typedef bool shmwin_visit(void *context, struct shmwin_blocks blocks, size_t size, size_t count);

// Visits and passes whole steps, while they fit in `bytes` and are not declined, and returns their
// bytes. This is the cheap way through many small steps, when no other cursor has to keep pace.
SHMWIN_INLINE size_t shmwin_cursor_walk(struct shmwin_cursor *cursor, size_t bytes,
                                        shmwin_visit *visit, void *context)
{
    struct shmwin_blocks blocks = cursor->blocks;
    size_t size = cursor->size, count = cursor->count, left = bytes;
    const struct shmwin_step *step = cursor->step;
    uintptr_t base = cursor->base;
    if (cursor->done)
        return 0;
    while (size * count <= left && visit(context, blocks, size, count)) {
        left -= size * count;
        if (!step || !(step = shmwin_cursor_step_after(cursor, step, &base)))
            break;
        blocks = shmwin_step_blocks(step, base);
        size = step->size;
        count = step->count;
    }
    if (left < bytes)
        shmwin_cursor_enter(cursor, step, base);
    return bytes - left;
}
