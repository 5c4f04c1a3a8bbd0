// The bytes on one side of an operation.
#pragma once

#include "shmem/data/cursor.h"

// One run of `bytes` at `address` or, given a plan, `items` of that.
struct shmwin_buffer {
    uintptr_t address;
    size_t bytes;
    const struct shmwin_plan *plan;
    size_t items;
};

SHMWIN_INLINE struct shmwin_buffer shmwin_buffer_shifted(struct shmwin_buffer buffer, uintptr_t by)
{
    buffer.address += by;
    return buffer;
}

// Starts a cursor over the buffer's bytes, with `shift` added to every address.
SHMWIN_INLINE void shmwin_buffer_cursor(const struct shmwin_buffer *buffer, uintptr_t shift,
                                        struct shmwin_cursor *cursor)
{
    if (buffer->plan)
        shmwin_cursor_start(cursor, buffer->plan, buffer->address + shift, buffer->items);
    else
        shmwin_cursor_run(cursor, buffer->address + shift, buffer->bytes);
}
