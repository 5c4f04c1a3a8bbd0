// The copiers of one kernel set, copy_cached and copy_streaming. The file that includes this
// defines what vector.h needs, and:
//   stream_store(to, value)  stores an aligned vector around the caches
//   stream_fence()           orders streaming stores before later stores, as ordinary ones are
#pragma once

#include "shmem/data/kernels.h"
#include "shmem/data/vector.h"

enum { LINES_AT_ONCE = 4 };

// All loads come before the stores, because a load that follows a store to the same offset in
// another page has to wait for it (4K aliasing).
TARGET SHMWIN_INLINE void copy_lines(vector_store *put, uintptr_t to, uintptr_t from, size_t lines)
{
    vector values[LINES_AT_ONCE * SHMWIN_LINE / WIDTH];
    for (size_t i = 0; i < lines * SHMWIN_LINE / WIDTH; i++)
        values[i] = load(from + i * WIDTH);
    for (size_t i = 0; i < lines * SHMWIN_LINE / WIDTH; i++)
        put(to + i * WIDTH, values[i]);
}

// The ragged ends are copied as whole lines that overlap their neighbours.
TARGET SHMWIN_INLINE void copy_block(vector_store *put, uintptr_t to, uintptr_t from, size_t size)
{
    const size_t line = SHMWIN_LINE;
    size_t at = -to % line;
    if (at)
        copy_lines(store, to, from, 1);
    for (; at + LINES_AT_ONCE * line <= size; at += LINES_AT_ONCE * line)
        copy_lines(put, to + at, from + at, LINES_AT_ONCE);
    if (at == size)
        return;
    for (size_t i = 1; i < LINES_AT_ONCE && at + line <= size; i++, at += line)
        copy_lines(put, to + at, from + at, 1);
    if (at < size)
        copy_lines(store, to + size - line, from + size - line, 1);
}

// For a block of one or two cache lines, where the branches above would cost more than the copy.
TARGET SHMWIN_INLINE void copy_short_block(uintptr_t to, uintptr_t from, size_t size)
{
    copy_lines(store, to, from, 1);
    if (size > SHMWIN_LINE)
        copy_lines(store, to + size - SHMWIN_LINE, from + size - SHMWIN_LINE, 1);
}

TARGET static void copy_cached(uintptr_t to, ptrdiff_t to_stride, uintptr_t from,
                               ptrdiff_t from_stride, size_t size, size_t count)
{
    if (size <= (size_t)2 * SHMWIN_LINE)
        for (; count; count--, to += (size_t)to_stride, from += (size_t)from_stride)
            copy_short_block(to, from, size);
    else
        for (; count; count--, to += (size_t)to_stride, from += (size_t)from_stride)
            copy_block(store, to, from, size);
}

TARGET static void copy_streaming(uintptr_t to, ptrdiff_t to_stride, uintptr_t from,
                                  ptrdiff_t from_stride, size_t size, size_t count)
{
    for (; count; count--, to += (size_t)to_stride, from += (size_t)from_stride)
        copy_block(stream_store, to, from, size);
    stream_fence();
}
