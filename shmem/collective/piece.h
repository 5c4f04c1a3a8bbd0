// Copies between a caller's buffer, which may have gaps, and the messages of a collective.
#pragma once

#include "shmem/data/copy.h"
#include "shmem/data/transfer.h"

// Takes the next `bytes` from a cursor, or gives them to it.
SHMWIN_INLINE void shmwin_piece_pack(void *message, struct shmwin_cursor *from, size_t bytes)
{
    struct shmwin_cursor to;
    shmwin_cursor_run(&to, (uintptr_t)message, bytes);
    shmwin_transfer(&to, from, bytes);
}

SHMWIN_INLINE void shmwin_piece_unpack(struct shmwin_cursor *to, const void *message, size_t bytes)
{
    struct shmwin_cursor from;
    shmwin_cursor_run(&from, (uintptr_t)message, bytes);
    shmwin_transfer(to, &from, bytes);
}
