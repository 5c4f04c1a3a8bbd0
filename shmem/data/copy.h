// Copies of contiguous bytes. They store only final values, and only to the destination, so a
// process that polls it or writes beside it sees nothing amiss. The two sides may overlap.
#pragma once

#include <string.h>

#include "shmem/base.h"

enum { SHMWIN_SHORT_COPY = 32 };

// For more than SHMWIN_SHORT_COPY bytes.
void shmwin_copy_long(void *to, const void *from, size_t bytes);

// Uses streaming stores, which go around the caches, unless the copy is short. The sides must not
// overlap.
void shmwin_copy_streaming(void *to, const void *from, size_t bytes);

// Copies between `width` and twice `width` bytes, as a head and a tail that may overlap.
SHMWIN_INLINE void shmwin_copy_ends(void *to, const void *from, size_t bytes, size_t width)
{
    char head[SHMWIN_SHORT_COPY / 2], tail[SHMWIN_SHORT_COPY / 2];
    memcpy(head, from, width);
    memcpy(tail, (const char *)from + bytes - width, width);
    memcpy(to, head, width);
    memcpy((char *)to + bytes - width, tail, width);
}

// A copy of one word is a single store. A peer that polls the word may overwrite it as soon as it
// changes, and a second store would undo that.
SHMWIN_INLINE void shmwin_copy(void *to, const void *from, size_t bytes)
{
    if (SHMWIN_LIKELY(bytes == 8))
        memmove(to, from, 8);
    else if (bytes > SHMWIN_SHORT_COPY)
        shmwin_copy_long(to, from, bytes);
    else if (bytes > 16)
        shmwin_copy_ends(to, from, bytes, 16);
    else if (bytes > 8)
        shmwin_copy_ends(to, from, bytes, 8);
    else if (bytes > 4)
        shmwin_copy_ends(to, from, bytes, 4);
    else if (bytes == 4)
        memmove(to, from, 4);
    else if (bytes == 3)
        shmwin_copy_ends(to, from, 3, 2);
    else if (bytes == 2)
        memmove(to, from, 2);
    else if (bytes == 1)
        memmove(to, from, 1);
}
