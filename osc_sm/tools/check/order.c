#include "osc_sm/tools/check/order.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/host/fit.h"
#include "osc_sm/runtime/host/job.h"
#include "osc_sm/tools/journal/journal.h"

static struct member {
    atomic_bool is_present, has_lost_track;
    shmwin_shared_clock published[2 * SHMWIN_MOST_CLOCKS];
} * members;

struct shmwin_runtime *shmwin_runtime;
struct shmwin_clock shmwin_own_clock;

bool shmwin_order_start(struct shmwin_runtime *runtime)
{
    int rank = shmwin_host_own_job_rank(), ranks = shmwin_host_job_size();
    if (rank < 0 || rank >= ranks || ranks > SHMWIN_MOST_CLOCKS) {
        if (shmwin_host_speaks_for_job())
            shmwin_say("a job of %d ranks is not checked for races; the limit is %d", ranks,
                       SHMWIN_MOST_CLOCKS);
        return false;
    }
    if (!members && !(members = shmwin_journal_share("clocks", (size_t)ranks * sizeof *members)))
        return false;
    shmwin_own_clock.rank = rank;
    shmwin_own_clock.ranks = ranks;
    shmwin_runtime = runtime;
    shmwin_order_assume_from(rank); // of an earlier MPI Session
    return true;
}

void shmwin_order_join(void)
{
    members[shmwin_own_clock.rank].is_present = true;
}

bool shmwin_order_knows(int rank)
{
    return rank >= 0 && rank < shmwin_own_clock.ranks && members[rank].is_present;
}

const shmwin_shared_clock *shmwin_polls[2];

void shmwin_catch_up_with_polls(void)
{
    if (!shmwin_polls[0])
        return;
    for (size_t i = 0; i < SHMWIN_COUNT_OF(shmwin_polls); i++)
        shmwin_clock_acquire(&shmwin_own_clock, shmwin_polls[i]);
    shmwin_clock_fence(&shmwin_own_clock);
    shmwin_polls[0] = NULL;
}

void shmwin_check_enter(void)
{
    pthread_mutex_lock(&shmwin_runtime->mutex);
    shmwin_catch_up_with_polls();
    shmwin_runtime->end_runs();
}

void shmwin_check_leave(void)
{
    pthread_mutex_unlock(&shmwin_runtime->mutex);
}

void shmwin_order_publish(void)
{
    shmwin_clock_release(&shmwin_own_clock, members[shmwin_own_clock.rank].published);
}

void shmwin_order_assume_from(int rank)
{
    shmwin_clock_acquire(&shmwin_own_clock, members[rank].published);
}

void shmwin_order_assume(void)
{
    for (int rank = 0; rank < shmwin_own_clock.ranks; rank++)
        shmwin_order_assume_from(rank);
}

void shmwin_order_lose_track(void)
{
    members[shmwin_own_clock.rank].has_lost_track = true;
}

bool shmwin_order_has_lost_track(int rank)
{
    return members[rank].has_lost_track;
}
