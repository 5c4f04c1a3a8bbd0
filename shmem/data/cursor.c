#include "shmem/data/cursor.h"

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

void shmwin_cursor_skip(struct shmwin_cursor *cursor, size_t bytes)
{
    while (bytes) {
        size_t size = shmwin_min(shmwin_cursor_run_length(cursor), bytes);
        size_t count = size == cursor->size ? shmwin_blocks_within(bytes, size, cursor->count) : 1;
        shmwin_cursor_pass(cursor, size, count);
        bytes -= size * count;
    }
}

// The bytes of the steps from `first` up to but without `end`.
static size_t bytes_of(const struct shmwin_step *first, const struct shmwin_step *end)
{
    size_t bytes = 0;
    while (end != first) {
        const struct shmwin_step *last = end - 1;
        end = last->size ? last : last - last->loop.length;
        bytes += last->count * (last->size ? last->size : bytes_of(end, last));
    }
    return bytes;
}

// Takes a new cursor to the step that holds `offset`, and returns the offset in that step.
// NOLINTBEGIN(clang-analyzer-core.DivideZero): no plan and no loop is empty
static size_t seek_step(struct shmwin_cursor *cursor, size_t offset)
{
    const struct shmwin_plan *plan = cursor->plan;
    const struct shmwin_step *step = plan->steps + plan->length;
    size_t total = bytes_of(plan->steps, step);
    uintptr_t base = cursor->base + offset / total * (uintptr_t)plan->extent;
    cursor->items -= offset / total;
    for (offset %= total;;) {
        step--;
        const struct shmwin_step *body = step->size ? step : step - step->loop.length;
        size_t lap = step->size ? step->size : bytes_of(body, step);
        total -= lap * step->count;
        if (offset < total) {
            step = body;
        } else if (step->size) {
            shmwin_cursor_enter(cursor, step, base);
            return offset - total;
        } else {
            cursor->laps[step->loop.level] = (offset - total) / lap;
            base += cursor->laps[step->loop.level] * (uintptr_t)step->stride;
            offset = (offset - total) % lap;
            total = lap;
        }
    }
}
// NOLINTEND(clang-analyzer-core.DivideZero)

void shmwin_cursor_seek(struct shmwin_cursor *cursor, size_t offset)
{
    shmwin_cursor_skip(cursor, offset && cursor->step ? seek_step(cursor, offset) : offset);
}
