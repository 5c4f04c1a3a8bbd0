#include "osc_sm/tools/check/calls/call.h"

#include "osc_sm/tools/check/sampling/sampling.h"
#include "osc_sm/tools/check/sampling/section.h"

static _Thread_local bool are_calls_hidden;

void shmwin_hide_calls(bool are_hidden)
{
    are_calls_hidden = are_hidden;
}

bool shmwin_call_begin(const char *name, enum shmwin_waiting waiting)
{
    if (are_calls_hidden)
        return false;
    if (shmwin_runtime->thread()->mpi_calls++ == 0)
        shmwin_deadlock_begin_call(name, waiting);
    return true;
}

void shmwin_call_end(void)
{
    if (--shmwin_runtime->thread()->mpi_calls > 0)
        return;
    shmwin_deadlock_end_call();
    if (shmwin_runtime->hooks && (shmwin_runtime->is_sampling || shmwin_is_in_doubt())) {
        shmwin_check_enter();
        shmwin_check_leave();
    }
}

void shmwin_begin_unknown_order(void)
{
    shmwin_check_enter();
    shmwin_clock_fence(shmwin_own_clock());
    shmwin_order_publish();
    shmwin_check_leave();
}

void shmwin_end_unknown_order(void)
{
    shmwin_check_enter();
    shmwin_order_assume();
    shmwin_clock_fence(shmwin_own_clock());
    shmwin_check_leave();
}

void shmwin_call_pause_sampling(void)
{
    shmwin_runtime->lock();
    shmwin_sampling_pause();
    shmwin_runtime->unlock();
}

void shmwin_call_resume_sampling(unsigned pauses)
{
    if (!pauses)
        return;
    shmwin_runtime->lock();
    while (pauses--)
        shmwin_sampling_resume();
    shmwin_runtime->unlock();
}
