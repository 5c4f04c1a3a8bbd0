// The copiers of one kernel set, copy_cached and copy_streaming. Beside WIDTH and TARGET (see
// vector_reduce.h), the file that includes this defines:
//   stream_line(to, from)  copies a cache line to an aligned one, around the caches
//   stream_fence()         orders streaming stores before later stores, as ordinary ones are
#ifndef SHMWIN_DATA_VECTOR_COPY_H
#define SHMWIN_DATA_VECTOR_COPY_H

#include "shmem/data/kernels.h"

typedef void line_copier(char *to, const char *from);

TARGET SHMWIN_INLINE void copy_line(char *to, const char *from)
{
    typedef char vector __attribute__((vector_size(WIDTH), aligned(1), may_alias));
    for (size_t at = 0; at < SHMWIN_LINE; at += WIDTH)
        *(vector *)(to + at) = *(const vector *)(from + at);
}

// The ragged ends are copied as whole lines that overlap their neighbours.
TARGET SHMWIN_INLINE void copy_lines(line_copier *copy, char *to, const char *from, size_t size,
                                     bool align)
{
    const size_t line = SHMWIN_LINE;
    size_t at = align ? -(uintptr_t)to % line : 0;
    if (at)
        copy_line(to, from);
    for (; at + 4 * line <= size; at += 4 * line)
        for (size_t i = 0; i < 4 * line; i += line)
            copy(to + at + i, from + at + i);
    for (size_t i = 0; i < 3 && at + line <= size; i++, at += line)
        copy(to + at, from + at);
    if (at < size)
        copy_line(to + size - line, from + size - line);
}

TARGET static void copy_cached(uintptr_t to, ptrdiff_t to_stride, uintptr_t from,
                               ptrdiff_t from_stride, size_t size, size_t count)
{
    bool align = size > 4 * (size_t)SHMWIN_LINE;
    for (; count; count--, to += (size_t)to_stride, from += (size_t)from_stride)
        copy_lines(copy_line, (char *)to, (const char *)from, size, align);
}

TARGET static void copy_streaming(uintptr_t to, ptrdiff_t to_stride, uintptr_t from,
                                  ptrdiff_t from_stride, size_t size, size_t count)
{
    for (; count; count--, to += (size_t)to_stride, from += (size_t)from_stride)
        copy_lines(stream_line, (char *)to, (const char *)from, size, true);
    stream_fence();
}

#endif
