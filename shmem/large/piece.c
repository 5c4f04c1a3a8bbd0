#include "shmem/large/piece.h"

#include "shmem/data/copy.h"
#include "shmem/data/transfer.h"

// In shorter blocks, too many lines are ragged ends, and the kernel pins a page for each.
enum { LONG_BLOCK = 4096, SMALLEST_CLASS_BITS = 13 };

void shmwin_cursor_at(struct shmwin_cursor *cursor, const struct shmwin_buffer *buffer,
                      size_t offset)
{
    shmwin_buffer_cursor(buffer, 0, cursor);
    shmwin_cursor_seek(cursor, offset);
}

static void copy_run(enum shmwin_copy_way way, void *to, const void *from, size_t bytes)
{
    if (way == SHMWIN_BY_STREAMING)
        shmwin_copy_streaming(to, from, bytes);
    else if (way == SHMWIN_BY_VECTORS)
        shmwin_copy_by_vectors(to, from, bytes);
    else if (way == SHMWIN_BY_STRING)
        shmwin_copy_by_string(to, from, bytes);
    else
        memmove(to, from, bytes);
}

static void copy(enum shmwin_copy_way way, struct shmwin_cursor *to, struct shmwin_cursor *from,
                 size_t bytes)
{
    while (bytes && to->size >= LONG_BLOCK && from->size >= LONG_BLOCK) {
        size_t run = shmwin_min(shmwin_cursor_run_length(to), shmwin_cursor_run_length(from));
        run = shmwin_min(run, bytes);
        copy_run(way, (void *)shmwin_cursor_address(to), (void *)shmwin_cursor_address(from), run);
        shmwin_cursor_pass(to, run, 1);
        shmwin_cursor_pass(from, run, 1);
        bytes -= run;
    }
    shmwin_transfer(to, from, bytes);
}

void shmwin_work_on(const struct shmwin_large *large, struct shmwin_slice piece)
{
    struct shmwin_cursor near, far;
    shmwin_cursor_at(&near, &large->near, piece.offset);
    shmwin_cursor_at(&far, &large->far, piece.offset);
    if (large->action == SHMWIN_UPDATE)
        shmwin_update_bulk(&large->update, &far, &near, NULL, piece.bytes);
    else if (large->action == SHMWIN_PUT)
        copy(large->way, &far, &near, piece.bytes);
    else
        copy(large->way, &near, &far, piece.bytes);
}

bool shmwin_suits_kernel(const struct shmwin_buffer *buffer)
{
    for (size_t i = 0; buffer->plan && i < buffer->plan->length; i++)
        if (buffer->plan->steps[i].size && buffer->plan->steps[i].size < LONG_BLOCK)
            return false;
    return true;
}

unsigned shmwin_size_class(size_t bytes)
{
    unsigned bits = 63U - (unsigned)__builtin_clzl(bytes >> SMALLEST_CLASS_BITS | 1);
    return (unsigned)shmwin_min(bits, SHMWIN_SIZE_CLASSES - 1);
}
