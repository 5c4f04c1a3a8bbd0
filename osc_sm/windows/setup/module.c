#include "osc_sm/windows/setup/module.h"

#include "osc_sm/windows/rma/rma.h"
#include "osc_sm/windows/route/attach.h"
#include "osc_sm/windows/setup/free.h"
#include "osc_sm/windows/sync/sync.h"
#include "osc_sm/windows/window/query.h"

const shmwin_module shmwin_plain_module = {
    .SHMWIN_SLOT(win_shared_query) = shmwin_shared_query,
    .SHMWIN_SLOT(free) = shmwin_free,
    .SHMWIN_SLOT(win_attach) = shmwin_attach,
    .SHMWIN_SLOT(win_detach) = shmwin_detach,
    .SHMWIN_SLOT(put) = shmwin_put,
    .SHMWIN_SLOT(get) = shmwin_get,
    .SHMWIN_SLOT(rput) = shmwin_rput,
    .SHMWIN_SLOT(rget) = shmwin_rget,
    .SHMWIN_SLOT(accumulate) = shmwin_accumulate,
    .SHMWIN_SLOT(get_accumulate) = shmwin_get_accumulate,
    .SHMWIN_SLOT(raccumulate) = shmwin_raccumulate,
    .SHMWIN_SLOT(rget_accumulate) = shmwin_rget_accumulate,
    .SHMWIN_SLOT(fetch_and_op) = shmwin_fetch_and_op,
    .SHMWIN_SLOT(compare_and_swap) = shmwin_compare_and_swap,
    .SHMWIN_SLOT(fence) = shmwin_win_fence,
    .SHMWIN_SLOT(start) = shmwin_win_start,
    .SHMWIN_SLOT(complete) = shmwin_win_complete,
    .SHMWIN_SLOT(post) = shmwin_win_post,
    .SHMWIN_SLOT(wait) = shmwin_win_wait,
    .SHMWIN_SLOT(test) = shmwin_win_test,
    .SHMWIN_SLOT(lock) = shmwin_win_lock,
    .SHMWIN_SLOT(unlock) = shmwin_win_unlock,
    .SHMWIN_SLOT(lock_all) = shmwin_win_lock_all,
    .SHMWIN_SLOT(unlock_all) = shmwin_win_unlock_all,
    .SHMWIN_SLOT(sync) = shmwin_win_sync,
    .SHMWIN_SLOT(flush) = shmwin_win_flush,
    .SHMWIN_SLOT(flush_all) = shmwin_win_flush_all,
    .SHMWIN_SLOT(flush_local) = shmwin_win_flush_local,
    .SHMWIN_SLOT(flush_local_all) = shmwin_win_flush_local_all,
};
