#include "shmem/data/transfer.h"

#include "shmem/data/copy.h"

// A block is `width` bytes if `exact`, else between `width` and twice that; any size with width 0.
struct block_class {
    size_t width;
    bool exact;
};

SHMWIN_INLINE void copy_block(uintptr_t to, uintptr_t from, size_t size, struct block_class class)
{
    if (class.exact)
        memmove((void *)to, (const void *)from, class.width);
    else if (class.width)
        shmwin_copy_ends((void *)to, (const void *)from, size, class.width);
    else
        shmwin_copy_long((void *)to, (const void *)from, size);
}

SHMWIN_INLINE void copy_each(struct shmwin_blocks to, struct shmwin_blocks from, size_t size,
                             size_t count, struct block_class class)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        copy_block(shmwin_block_at(to, i), shmwin_block_at(from, i), size, class);
}

// The four branches are alike, but in each the compiler knows which sides have lists.
SHMWIN_INLINE void copy_class(struct shmwin_blocks to, struct shmwin_blocks from, size_t size,
                              size_t count, struct block_class class)
{
    struct shmwin_blocks strided_to = {to.at, to.stride, NULL};
    struct shmwin_blocks strided_from = {from.at, from.stride, NULL};
    if (!to.list && !from.list)
        copy_each(strided_to, strided_from, size, count, class);
    else if (!to.list)
        copy_each(strided_to, from, size, count, class);
    else if (!from.list)
        copy_each(to, strided_from, size, count, class);
    else
        copy_each(to, from, size, count, class);
}

#define COPY_CLASS(width, exact) \
    copy_class(*to, *from, size, count, (struct block_class){width, exact})

void shmwin_transfer_blocks(const struct shmwin_blocks *to, const struct shmwin_blocks *from,
                            size_t size, size_t count)
{
    if (size == 8)
        COPY_CLASS(8, true);
    else if (size > SHMWIN_SHORT_COPY)
        COPY_CLASS(0, false);
    else if (size > 16)
        COPY_CLASS(16, false);
    else if (size == 16)
        COPY_CLASS(16, true);
    else if (size > 8)
        COPY_CLASS(8, false);
    else if (size > 4)
        COPY_CLASS(4, false);
    else if (size == 4)
        COPY_CLASS(4, true);
    else if (size > 1)
        COPY_CLASS(2, false);
    else
        COPY_CLASS(1, true);
}

void shmwin_transfer(struct shmwin_cursor *to, struct shmwin_cursor *from, size_t bytes)
{
    while (bytes) {
        size_t size = shmwin_min(shmwin_cursor_run_length(to), shmwin_cursor_run_length(from));
        size = shmwin_min(size, bytes);
        size_t count = size == to->size ? to->count : size == from->size ? from->count : 1;
        count = shmwin_cursor_fit(to, size, shmwin_cursor_fit(from, size, count));
        count = shmwin_blocks_within(bytes, size, count);

        struct shmwin_blocks to_blocks = shmwin_cursor_peek(to, size);
        struct shmwin_blocks from_blocks = shmwin_cursor_peek(from, size);
        if (count == 1)
            shmwin_copy((void *)shmwin_block_at(to_blocks, 0),
                        (const void *)shmwin_block_at(from_blocks, 0), size);
        else
            shmwin_transfer_blocks(&to_blocks, &from_blocks, size, count);
        shmwin_cursor_pass(to, size, count);
        shmwin_cursor_pass(from, size, count);
        bytes -= size * count;
    }
}
