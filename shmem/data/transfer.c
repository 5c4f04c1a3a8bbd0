#include "shmem/data/transfer.h"

#include "shmem/data/copy.h"
#include "shmem/data/kernels.h"

// Up to the first number of blocks are copied without a call; beyond the second, a call is cheap.
enum { FEW_BLOCKS = 3, MANY_BLOCKS = 8 };

enum { CROWDED_STRIDE = 1024, IDLE_STORES = 2 };
enum { RIVAL_STRIDE = 512, RIVAL_BLOCKS = 256, STAGE_BYTES = 1024 };

// A block is `width` bytes if `exact`, else between `width` and twice that; any size with width 0.
struct block_class {
    size_t width;
    bool exact;
};

SHMWIN_INLINE void copy_block(uintptr_t to, uintptr_t from, size_t size, struct block_class class)
{
    const size_t width = class.width;
    if (class.exact) {
        memmove((void *)to, (const void *)from, width);
    } else if (width == SHMWIN_SHORT_COPY) {
        shmwin_copy((void *)to, (const void *)from, width);
        shmwin_copy((void *)(to + size - width), (const void *)(from + size - width), width);
    } else if (width) {
        shmwin_copy_ends((void *)to, (const void *)from, size, width);
    } else {
        shmwin_copy_long((void *)to, (const void *)from, size);
    }
}

SHMWIN_INLINE void copy_each(struct shmwin_blocks to, struct shmwin_blocks from, size_t size,
                             size_t count, struct block_class class)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        copy_block(shmwin_block_at(to, i), shmwin_block_at(from, i), size, class);
}

// Blocks at such a stride all compete for a few sets of the cache.
SHMWIN_INLINE bool is_crowded(struct shmwin_blocks blocks)
{
    return blocks.stride % CROWDED_STRIDE == 0;
}

// With too many cache misses in flight, lines of the same set evict each other before they are
// used. The dummy stores to `idle` take up room in the CPU's store queue, which limits the misses
// in flight.
SHMWIN_INLINE void copy_paced(struct shmwin_blocks to, struct shmwin_blocks from, size_t size,
                              size_t count, struct block_class class)
{
    volatile size_t idle[IDLE_STORES] __attribute__((unused));
    for (size_t i = 0; i < count; i++) {
        copy_block(shmwin_block_at(to, i), shmwin_block_at(from, i), size, class);
        for (size_t store = 0; store < IDLE_STORES; store++)
            idle[store] = i;
    }
}

// The last four branches are alike, but in each the compiler knows which sides have lists.
SHMWIN_INLINE void copy_class(struct shmwin_blocks to, struct shmwin_blocks from, size_t size,
                              size_t count, struct block_class class)
{
    struct shmwin_blocks strided_to = {to.at, to.stride, NULL};
    struct shmwin_blocks strided_from = {from.at, from.stride, NULL};
    if (!to.list && !from.list && (is_crowded(to) || is_crowded(from)) &&
        shmwin_paces_crowded_copies)
        copy_paced(strided_to, strided_from, size, count, class);
    else if (!to.list && !from.list)
        copy_each(strided_to, strided_from, size, count, class);
    else if (!to.list)
        copy_each(strided_to, from, size, count, class);
    else if (!from.list)
        copy_each(to, strided_from, size, count, class);
    else
        copy_each(to, from, size, count, class);
}

// Whether both sides map to the same few sets of the cache, and have too many blocks to fit them.
SHMWIN_INLINE bool are_rivals(const struct shmwin_blocks *to, const struct shmwin_blocks *from,
                              size_t count)
{
    return count >= RIVAL_BLOCKS && !to->list && !from->list &&
           (to->stride | from->stride) % RIVAL_STRIDE == 0 &&
           (to->at ^ from->at) % RIVAL_STRIDE < SHMWIN_LINE;
}

// Such sides evict each other's cache lines less if the copy goes through a small buffer, so that
// only one side is touched at a time.
SHMWIN_NOINLINE static void copy_staged(struct shmwin_blocks to, struct shmwin_blocks from,
                                        size_t size, size_t count)
{
    alignas(SHMWIN_LINE) char bytes[STAGE_BYTES];
    const struct shmwin_blocks stage = {.at = (uintptr_t)bytes, .stride = (ptrdiff_t)size};
    for (size_t some; count; count -= some) {
        some = shmwin_min(count, sizeof bytes / size);
        shmwin_transfer_blocks(&stage, &from, size, some);
        shmwin_transfer_blocks(&to, &stage, size, some);
        from.at = shmwin_block_at(from, some);
        to.at = shmwin_block_at(to, some);
    }
}

#define COPY_CLASS(width, exact) \
    copy_class(*to, *from, size, count, (struct block_class){width, exact})

void shmwin_transfer_blocks(const struct shmwin_blocks *to, const struct shmwin_blocks *from,
                            size_t size, size_t count)
{
    if (size <= SHMWIN_SHORT_COPY && are_rivals(to, from, count))
        copy_staged(*to, *from, size, count);
    else if (size == 8)
        COPY_CLASS(8, true);
    else if (size >= SHMWIN_LINE && !to->list && !from->list)
        shmwin_kernels->copy(to->at, to->stride, from->at, from->stride, size, count);
    else if (size > SHMWIN_LINE)
        COPY_CLASS(0, false);
    else if (size > 32)
        COPY_CLASS(32, false);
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

SHMWIN_INLINE void copy_blocks(struct shmwin_blocks to, struct shmwin_blocks from, size_t size,
                               size_t count)
{
    if (count == 1) {
        shmwin_copy((void *)shmwin_block_at(to, 0), (const void *)shmwin_block_at(from, 0), size);
        return;
    }
    if (count > FEW_BLOCKS) {
        shmwin_transfer_blocks(&(struct shmwin_blocks){to.at, to.stride, to.list},
                               &(struct shmwin_blocks){from.at, from.stride, from.list}, size,
                               count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        shmwin_copy((void *)shmwin_block_at(to, i), (const void *)shmwin_block_at(from, i), size);
}

// Takes `count` blocks off the front of a run.
SHMWIN_INLINE struct shmwin_blocks cut_run(uintptr_t *run, size_t size, size_t count)
{
    struct shmwin_blocks blocks = {.at = *run, .stride = (ptrdiff_t)size};
    *run += size * count;
    return blocks;
}

SHMWIN_INLINE bool gather(void *run, struct shmwin_blocks from, size_t size, size_t count)
{
    copy_blocks(cut_run(run, size, count), from, size, count);
    return true;
}

SHMWIN_INLINE bool scatter(void *run, struct shmwin_blocks to, size_t size, size_t count)
{
    copy_blocks(to, cut_run(run, size, count), size, count);
    return true;
}

SHMWIN_INLINE bool shift(void *distance, struct shmwin_blocks from, size_t size, size_t count)
{
    struct shmwin_blocks to = {from.at + *(uintptr_t *)distance, from.stride, from.list};
    copy_blocks(to, from, size, count);
    return true;
}

// Each of the following moves some of `bytes` and returns how many.

SHMWIN_INLINE size_t walk_beside_run(struct shmwin_cursor *walker, struct shmwin_cursor *run,
                                     size_t bytes, shmwin_visit *visit)
{
    uintptr_t at = shmwin_cursor_address(run);
    size_t moved = shmwin_cursor_walk(walker, bytes, visit, &at);
    shmwin_cursor_pass(run, moved, moved != 0);
    return moved;
}

// One side of an interleaved copy, in a form that fits in registers.
struct track {
    uintptr_t at, gap;
    size_t size, left; // of a block, and of the current one
};

SHMWIN_INLINE struct track track_of(const struct shmwin_cursor *cursor)
{
    return (struct track){.at = shmwin_cursor_address(cursor),
                          .gap = (uintptr_t)cursor->blocks.stride - cursor->size,
                          .size = cursor->size,
                          .left = shmwin_cursor_run_length(cursor)};
}

SHMWIN_INLINE void follow(struct track *track, size_t bytes)
{
    track->at += bytes;
    track->left -= bytes;
    if (track->left == 0) {
        track->at += track->gap;
        track->left = track->size;
    }
}

static void pass_within_step(struct shmwin_cursor *cursor, size_t bytes)
{
    size_t size = cursor->size, ahead = cursor->done + bytes;
    cursor->done = ahead % size;
    shmwin_cursor_pass(cursor, size, ahead / size);
}

// For two strides whose blocks do not line up.
SHMWIN_NOINLINE static size_t interleave(struct shmwin_cursor *to, struct shmwin_cursor *from,
                                         size_t bytes)
{
    bytes = shmwin_min(
        bytes, shmwin_min(to->size * to->count - to->done, from->size * from->count - from->done));
    struct track target = track_of(to), source = track_of(from);
    for (size_t left = bytes, size; left; left -= size) {
        size = shmwin_min(shmwin_min(target.left, source.left), left);
        shmwin_copy((void *)target.at, (const void *)source.at, size);
        follow(&target, size);
        follow(&source, size);
    }
    pass_within_step(to, bytes);
    pass_within_step(from, bytes);
    return bytes;
}

SHMWIN_INLINE bool has_long_stride(const struct shmwin_cursor *cursor)
{
    return cursor->count > MANY_BLOCKS && !cursor->blocks.list;
}

SHMWIN_INLINE size_t move_in_step(struct shmwin_cursor *to, struct shmwin_cursor *from,
                                  size_t bytes)
{
    size_t size = shmwin_min(shmwin_cursor_run_length(to), shmwin_cursor_run_length(from));
    size = shmwin_min(size, bytes);
    size_t count = size == to->size ? to->count : size == from->size ? from->count : 1;
    count = shmwin_cursor_fit(to, size, shmwin_cursor_fit(from, size, count));
    count = shmwin_blocks_within(bytes, size, count);
    if (count <= MANY_BLOCKS && has_long_stride(to) && has_long_stride(from))
        return interleave(to, from, bytes);

    copy_blocks(shmwin_cursor_peek(to, size), shmwin_cursor_peek(from, size), size, count);
    shmwin_cursor_pass(to, size, count);
    shmwin_cursor_pass(from, size, count);
    return size * count;
}

void shmwin_transfer(struct shmwin_cursor *to, struct shmwin_cursor *from, size_t bytes)
{
    while (bytes) {
        size_t moved = 0;
        if (shmwin_cursor_run_length(from) >= bytes)
            moved = walk_beside_run(to, from, bytes, scatter);
        else if (shmwin_cursor_run_length(to) >= bytes)
            moved = walk_beside_run(from, to, bytes, gather);
        bytes -= moved ? moved : move_in_step(to, from, bytes);
    }
}

void shmwin_transfer_buffers(const struct shmwin_buffer *to, const struct shmwin_buffer *from,
                             size_t bytes)
{
    if (!to->plan && !from->plan) {
        shmwin_copy((void *)to->address, (const void *)from->address, bytes);
        return;
    }
    struct shmwin_cursor target, source;
    shmwin_buffer_cursor(from, 0, &source);
    if (to->plan == from->plan && bytes == from->bytes) {
        shmwin_cursor_walk(&source, SIZE_MAX, shift, &(uintptr_t){to->address - from->address});
        return;
    }
    shmwin_buffer_cursor(to, 0, &target);
    shmwin_transfer(&target, &source, bytes);
}
