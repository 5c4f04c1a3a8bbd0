#include "shmem/queue/device_work.h"

#include "shmem/atomic/single.h"
#include "shmem/data/transfer.h"

const struct shmwin_device *_Atomic shmwin_device;

enum { LARGEST_ELEMENT = 32 };

static void copy_blocks(bool writes, char *buffer, struct shmwin_cursor *target, size_t bytes)
{
    for (size_t run; bytes; bytes -= run, buffer += run) {
        char *block = (char *)shmwin_cursor_address(target);
        run = shmwin_min(bytes, shmwin_cursor_run_length(target));
        shmwin_device->copy(writes ? block : buffer, writes ? buffer : block, run);
        shmwin_cursor_pass(target, run, 1);
    }
}

static void move_piece(const struct shmwin_queue_work *work, char *buffer, size_t bytes)
{
    struct shmwin_cursor packed;
    shmwin_cursor_run(&packed, (uintptr_t)buffer, bytes);
    if (work->action == SHMWIN_PUT)
        shmwin_transfer(&packed, work->operand, bytes);
    copy_blocks(work->action == SHMWIN_PUT, buffer, work->target, bytes);
    if (work->action == SHMWIN_GET)
        shmwin_transfer(work->result, &packed, bytes);
}

static void update_piece(const struct shmwin_queue_work *work, char *buffer, size_t bytes)
{
    struct shmwin_cursor packed, again = *work->target;
    copy_blocks(false, buffer, work->target, bytes);
    if (work->action == SHMWIN_SWAP) {
        const char *compare = (const char *)shmwin_cursor_address(work->operand);
        shmwin_swap_plainly(bytes, buffer, compare, compare + bytes,
                            (void *)shmwin_cursor_address(work->result));
    } else {
        shmwin_cursor_run(&packed, (uintptr_t)buffer, bytes);
        shmwin_update_bulk(&(struct shmwin_update){.op = work->op, .type = work->type}, &packed,
                           work->operand, work->action == SHMWIN_FETCH_UPDATE ? work->result : NULL,
                           bytes);
    }
    if (work->op != SHMWIN_NO_OP)
        copy_blocks(true, buffer, &again, bytes);
}

// A piece is the elements that start in one run and one granule.
void shmwin_device_carry_out(const struct shmwin_stripes *stripes,
                             const struct shmwin_queue_work *work)
{
    alignas(SHMWIN_LINE) char buffer[SHMWIN_GRANULE + LARGEST_ELEMENT];
    size_t element = shmwin_type_size(work->type);
    for (size_t left = work->bytes, bytes; left; left -= bytes) {
        uintptr_t address = shmwin_cursor_address(work->target);
        bytes = shmwin_min(shmwin_cursor_run_length(work->target),
                           SHMWIN_GRANULE - address % SHMWIN_GRANULE);
        bytes = shmwin_min((bytes + element - 1) / element * element, left);
        if (work->action == SHMWIN_PUT || work->action == SHMWIN_GET) {
            move_piece(work, buffer, bytes);
            continue;
        }
        struct shmwin_stripe *stripe = shmwin_stripes_own(
            stripes, address + shmwin_stripes_bias(shmwin_stripes_rank(stripes)));
        update_piece(work, buffer, bytes);
        shmwin_stripes_release(stripes, stripe);
    }
}
