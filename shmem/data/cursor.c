#include "shmem/data/cursor.h"

#include <string.h>

static void enter(struct shmwin_cursor *cursor, const struct shmwin_step *step)
{
    cursor->blocks = (struct shmwin_blocks){
        .at = cursor->base + (uintptr_t)step->offset, .stride = step->stride, .list = step->list};
    cursor->size = step->size;
    cursor->count = step->count;
}

void shmwin_cursor_start(struct shmwin_cursor *cursor, const struct shmwin_plan *plan,
                         uintptr_t base, size_t count)
{
    struct shmwin_step first = plan->steps[0];
    bool folded = plan->length == 1 && shmwin_step_repeat(&first, count, plan->extent);
    cursor->done = 0;
    cursor->items = folded ? 0 : count;
    cursor->plan = plan;
    cursor->step = plan->steps;
    cursor->base = base;
    if (plan->levels)
        memset(cursor->laps, 0, plan->levels * sizeof *cursor->laps);
    enter(cursor, &first);
}

// Returns the step that follows the end of a loop: its first one again, or the one after it.
static const struct shmwin_step *finish_lap(struct shmwin_cursor *cursor,
                                            const struct shmwin_step *end)
{
    size_t *laps = &cursor->laps[end->loop.level];
    if (++*laps < end->count) {
        cursor->base += (uintptr_t)end->stride;
        return end - end->loop.length;
    }
    *laps = 0;
    cursor->base -= (end->count - 1) * (uintptr_t)end->stride;
    return end + 1;
}

// Returns the next step with blocks, or NULL after the last item.
static const struct shmwin_step *find_blocks(struct shmwin_cursor *cursor)
{
    const struct shmwin_plan *plan = cursor->plan;
    const struct shmwin_step *step = cursor->step + 1;
    for (; step < plan->steps + plan->length; step = finish_lap(cursor, step))
        if (step->size)
            return step;
    cursor->base += (uintptr_t)plan->extent;
    return --cursor->items ? plan->steps : NULL;
}

void shmwin_cursor_next_step(struct shmwin_cursor *cursor)
{
    cursor->step = cursor->items ? find_blocks(cursor) : NULL;
    if (cursor->step)
        enter(cursor, cursor->step);
    else
        cursor->size = 0;
}

struct shmwin_strip shmwin_cursor_take(struct shmwin_cursor *cursor, size_t most_bytes)
{
    size_t size = shmwin_min(shmwin_cursor_run_length(cursor), most_bytes);
    size_t count = size == cursor->size ? shmwin_blocks_within(most_bytes, size, cursor->count) : 1;
    struct shmwin_blocks blocks = shmwin_cursor_peek(cursor, size);
    struct shmwin_strip strip = {shmwin_block_at(blocks, 0), blocks.stride, size, count};
    if (blocks.list) { // as many entries as make one run
        size_t most = count;
        count = 1;
        while (count < most && shmwin_block_at(blocks, count) == strip.at + count * size)
            count++;
        strip.size = count * size;
        strip.count = 1;
    }
    shmwin_cursor_pass(cursor, size, count);
    return strip;
}

uintptr_t shmwin_cursor_take_element(struct shmwin_cursor *cursor, size_t size)
{
    uintptr_t first = shmwin_block_at(cursor->blocks, 0) + cursor->done;
    while (size) {
        size_t run = shmwin_min(shmwin_cursor_run_length(cursor), size);
        shmwin_cursor_pass(cursor, run, 1);
        size -= run;
    }
    return first;
}
