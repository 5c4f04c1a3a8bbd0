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
TARGET SHMWIN_INLINE void copy_lines(line_copier *aligned, char *to, const char *from, size_t bytes)
{
    const size_t line = SHMWIN_LINE;
    size_t at = -(uintptr_t)to % line;
    if (at)
        copy_line(to, from);
    for (; at + 4 * line <= bytes; at += 4 * line)
        for (size_t i = 0; i < 4 * line; i += line)
            aligned(to + at + i, from + at + i);
    for (; at + line <= bytes; at += line)
        aligned(to + at, from + at);
    if (at < bytes)
        copy_line(to + bytes - line, from + bytes - line);
}

TARGET static void copy_cached(char *to, const char *from, size_t bytes)
{
    copy_lines(copy_line, to, from, bytes);
}

TARGET static void copy_streaming(char *to, const char *from, size_t bytes)
{
    copy_lines(stream_line, to, from, bytes);
    stream_fence();
}

#endif
