#include "shmem/large/piece.h"

#include "shmem/data/copy.h"
#include "shmem/data/transfer.h"

// Shorter blocks have too many partial cache lines for streaming stores, and process_vm_* pins a
// page for each block.
enum { LONG_BLOCK = 4096 };

void shmwin_cursor_at(struct shmwin_cursor *cursor, const struct shmwin_buffer *buffer,
                      size_t offset)
{
    shmwin_buffer_cursor(buffer, 0, cursor);
    shmwin_cursor_seek(cursor, offset);
}

static void copy(bool streams, struct shmwin_cursor *to, struct shmwin_cursor *from, size_t bytes)
{
    while (bytes && to->size >= LONG_BLOCK && from->size >= LONG_BLOCK) {
        size_t run = shmwin_min(shmwin_cursor_run_length(to), shmwin_cursor_run_length(from));
        run = shmwin_min(run, bytes);
        (streams ? shmwin_copy_streaming : shmwin_copy_long)(
            (void *)shmwin_cursor_address(to), (void *)shmwin_cursor_address(from), run);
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
        copy(large->streams, &far, &near, piece.bytes);
    else
        copy(large->streams, &near, &far, piece.bytes);
}

static bool has_long_blocks(const struct shmwin_buffer *buffer)
{
    for (size_t i = 0; buffer->plan && i < buffer->plan->length; i++)
        if (buffer->plan->steps[i].size && buffer->plan->steps[i].size < LONG_BLOCK)
            return false;
    return true;
}

bool shmwin_suits_process_vm(const struct shmwin_large *large)
{
    return has_long_blocks(&large->near) && has_long_blocks(&large->far);
}
