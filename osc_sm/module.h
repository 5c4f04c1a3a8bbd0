// The functions that Open MPI calls on a window. Each returns an MPI error class.
#ifndef SHMWIN_MODULE_H
#define SHMWIN_MODULE_H

#include "osc_sm/host/host.h"

#define SHMWIN_SLOT(slot) __typeof__(*((ompi_osc_base_module_t *)0)->osc_##slot)

SHMWIN_SLOT(win_shared_query) shmwin_shared_query;
SHMWIN_SLOT(free) shmwin_free;

SHMWIN_SLOT(win_attach) shmwin_attach;
SHMWIN_SLOT(win_detach) shmwin_detach;

SHMWIN_SLOT(put) shmwin_put;
SHMWIN_SLOT(get) shmwin_get;
SHMWIN_SLOT(rput) shmwin_rput;
SHMWIN_SLOT(rget) shmwin_rget;

SHMWIN_SLOT(accumulate) shmwin_accumulate;
SHMWIN_SLOT(get_accumulate) shmwin_get_accumulate;
SHMWIN_SLOT(raccumulate) shmwin_raccumulate;
SHMWIN_SLOT(rget_accumulate) shmwin_rget_accumulate;
SHMWIN_SLOT(fetch_and_op) shmwin_fetch_and_op;
SHMWIN_SLOT(compare_and_swap) shmwin_compare_and_swap;

SHMWIN_SLOT(fence) shmwin_win_fence;
SHMWIN_SLOT(start) shmwin_win_start;
SHMWIN_SLOT(complete) shmwin_win_complete;
SHMWIN_SLOT(post) shmwin_win_post;
SHMWIN_SLOT(wait) shmwin_win_wait;
SHMWIN_SLOT(test) shmwin_win_test;

SHMWIN_SLOT(lock) shmwin_win_lock;
SHMWIN_SLOT(unlock) shmwin_win_unlock;
SHMWIN_SLOT(lock_all) shmwin_win_lock_all;
SHMWIN_SLOT(unlock_all) shmwin_win_unlock_all;
SHMWIN_SLOT(sync) shmwin_win_sync;
SHMWIN_SLOT(flush) shmwin_win_flush;
SHMWIN_SLOT(flush_all) shmwin_win_flush_all;
SHMWIN_SLOT(flush_local) shmwin_win_flush_local;
SHMWIN_SLOT(flush_local_all) shmwin_win_flush_local_all;

// The table that each window starts with. GPU buffers and counting are layers around the functions
// above, which a job gets only if it needs them, so that other jobs pay nothing.
extern ompi_osc_base_module_t shmwin_module;

// Chooses the layers. The settings must have been read.
void shmwin_module_assemble(void);

// For a layer, whose functions are named like the slots: their parameters, and how to pass them on.
#define SHMWIN_ITEMS(side) int side##_count, ompi_datatype_t *side##_type
#define SHMWIN_TARGET int rank, ptrdiff_t disp, SHMWIN_ITEMS(target)
#define SHMWIN_PASS(side) side, side##_count, side##_type
#define SHMWIN_PASS_TARGET rank, disp, target_count, target_type
#define SHMWIN_REPLACE_OPERATIONS(module) \
    ((module)->osc_put = put, (module)->osc_get = get, (module)->osc_rput = rput, \
     (module)->osc_rget = rget, (module)->osc_accumulate = accumulate, \
     (module)->osc_raccumulate = raccumulate, (module)->osc_get_accumulate = get_accumulate, \
     (module)->osc_rget_accumulate = rget_accumulate, (module)->osc_fetch_and_op = fetch_and_op, \
     (module)->osc_compare_and_swap = compare_and_swap)

#endif
