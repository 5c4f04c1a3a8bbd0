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
