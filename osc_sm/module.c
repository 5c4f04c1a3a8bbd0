#include "osc_sm/module.h"

#include "osc_sm/config/settings.h"
#include "osc_sm/layers/counting.h"
#include "osc_sm/layers/device.h"

ompi_osc_base_module_t shmwin_module;

static const ompi_osc_base_module_t plain = {
    .osc_win_shared_query = shmwin_shared_query,
    .osc_free = shmwin_free,
    .osc_win_attach = shmwin_attach,
    .osc_win_detach = shmwin_detach,
    .osc_put = shmwin_put,
    .osc_get = shmwin_get,
    .osc_rput = shmwin_rput,
    .osc_rget = shmwin_rget,
    .osc_accumulate = shmwin_accumulate,
    .osc_get_accumulate = shmwin_get_accumulate,
    .osc_raccumulate = shmwin_raccumulate,
    .osc_rget_accumulate = shmwin_rget_accumulate,
    .osc_fetch_and_op = shmwin_fetch_and_op,
    .osc_compare_and_swap = shmwin_compare_and_swap,
    .osc_fence = shmwin_win_fence,
    .osc_start = shmwin_win_start,
    .osc_complete = shmwin_win_complete,
    .osc_post = shmwin_win_post,
    .osc_wait = shmwin_win_wait,
    .osc_test = shmwin_win_test,
    .osc_lock = shmwin_win_lock,
    .osc_unlock = shmwin_win_unlock,
    .osc_lock_all = shmwin_win_lock_all,
    .osc_unlock_all = shmwin_win_unlock_all,
    .osc_sync = shmwin_win_sync,
    .osc_flush = shmwin_win_flush,
    .osc_flush_all = shmwin_win_flush_all,
    .osc_flush_local = shmwin_win_flush_local,
    .osc_flush_local_all = shmwin_win_flush_local_all,
};

void shmwin_module_assemble(void)
{
    shmwin_module = plain;
    if (shmwin_host_has_devices())
        shmwin_serve_device_buffers(&shmwin_module);
    if (shmwin_settings[SHMWIN_SETTING_REPORT])
        shmwin_count_calls(&shmwin_module);
}
