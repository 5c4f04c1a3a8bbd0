#include "osc_sm/collectives/counts.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/runtime/config/value.h"
#include "osc_sm/runtime/host/component.h"
#include "osc_sm/runtime/host/fit.h"

#include <stdatomic.h>

// The index is whether they were served.
static _Atomic unsigned long long communicators[2], calls[2];

bool shmwin_collectives_declare(void)
{
    return shmwin_host_declare_variable("served_collectives",
                                        "Barriers and collectives that this process made in shared "
                                        "memory. Counted only with osc_shmwin_report",
                                        SHMWIN_COUNTS_EVENTS, &calls[true]);
}

void shmwin_collectives_count_communicator(bool is_served)
{
    communicators[is_served]++;
}

void shmwin_collectives_count_call(bool is_served)
{
    if (shmwin_settings[SHMWIN_SETTING_REPORT])
        calls[is_served]++;
}

void shmwin_collectives_report(void)
{
    unsigned long long served = atomic_exchange(&communicators[true], 0);
    unsigned long long all = served + atomic_exchange(&communicators[false], 0);
    if (!shmwin_settings[SHMWIN_SETTING_REPORT] || !shmwin_host_speaks_for_job())
        return;
    if (served)
        shmwin_say("collectives: served on %llu of rank 0's %llu communicator%s with a window; "
                   "%llu calls were in shared memory, and %llu were left to Open MPI",
                   served, all, all == 1 ? "" : "s", calls[true], calls[false]);
    else if (all || shmwin_settings[SHMWIN_SETTING_COLLECTIVES] == SHMWIN_COLLECTIVES_NONE)
        shmwin_say("collectives: not served");
}
