#include "osc_sm/tools/check/sampling/section.h"

#include "osc_sm/tools/check/accesses/polls.h"
#include "osc_sm/tools/check/accesses/signals.h"
#include "osc_sm/tools/check/sampling/sampling.h"

void shmwin_check_enter(void)
{
    shmwin_runtime->lock();
    shmwin_signals_settle();
    shmwin_sampling_settle();
}

void shmwin_check_enter_sync(void)
{
    shmwin_runtime->lock();
    shmwin_polls_begin_sync();
    shmwin_signals_settle();
    shmwin_sampling_settle();
    shmwin_polls_end_sync();
}

// Within a call that we stand around, the program does not go on before its end.
void shmwin_check_leave(void)
{
    if (!shmwin_runtime->thread()->mpi_calls)
        shmwin_sampling_go_on();
    shmwin_runtime->unlock();
}
