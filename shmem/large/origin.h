// The origin's side of board.h.
#pragma once

#include "shmem/large/board.h"

// How the ranks reach the two sides of a transfer.
struct shmwin_whereabouts {
    int target;
    struct shmwin_file_range near; // private if the helper needs process_vm_*
    struct shmwin_file_range far;  // private if only the target has it, at `far_address`
    uintptr_t far_address;
};

// What the origin does with its own pieces.
struct shmwin_worker {
    void (*work)(const void *context, const struct shmwin_large *large, struct shmwin_slice piece);
    const void *context;
    bool uses_process_vm; // since the far side is not mapped here
};

// Whether the target may be there to help, and a task can describe the transfer.
bool shmwin_may_ask(struct shmwin_board *board, const struct shmwin_large *large, int target);

// Does all of the transfer, with whatever help comes. Returns the bytes that the target has done.
size_t shmwin_share_work(struct shmwin_board *board, const struct shmwin_large *large,
                         const struct shmwin_whereabouts *where, const struct shmwin_worker *worker,
                         enum shmwin_pace pace);
