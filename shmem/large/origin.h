// The origin's side of board.h.
#pragma once

#include "shmem/large/board.h"

// How the ranks reach the two sides of a transfer.
struct shmwin_whereabouts {
    int target;
    struct shmwin_file_range near; // private if helpers need process_vm_*
    struct shmwin_file_range far;  // private if only the target has it, at `far_address`
    uintptr_t far_address;
};

// What the origin does with its own pieces.
struct shmwin_worker {
    void (*work)(const void *context, const struct shmwin_large *large, struct shmwin_slice piece);
    const void *context;
    float cost; // that it expects, in nanoseconds per byte
};

// Whether a task can describe it.
bool shmwin_fits_a_task(const struct shmwin_large *large);

// Does all of the transfer, with whatever help comes. Returns the bytes that helpers have done, and
// adds the time of waiting for them to `*idle_ns`.
size_t shmwin_share_work(struct shmwin_board *board, const struct shmwin_large *large,
                         const struct shmwin_whereabouts *where, const struct shmwin_worker *worker,
                         uint64_t *idle_ns);
