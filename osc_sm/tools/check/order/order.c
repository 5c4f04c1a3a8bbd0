#include "osc_sm/tools/check/order/order.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/host/fit.h"
#include "osc_sm/runtime/host/job.h"
#include "osc_sm/tools/journal/journal.h"

static struct member {
    atomic_bool is_present, has_lost_track;
    shmwin_shared_clock published[2 * SHMWIN_MOST_CLOCKS], started[2 * SHMWIN_MOST_CLOCKS];
} * members;

struct shmwin_runtime *shmwin_runtime;
int shmwin_own_rank, shmwin_ranks;

static struct shmwin_clock clocks[SHMWIN_MOST_TIMELINES];
static size_t timelines; // of each rank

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
    shmwin_own_rank = rank;
    shmwin_ranks = ranks;
    timelines = shmwin_min(SHMWIN_MOST_TIMELINES, SHMWIN_MOST_CLOCKS / (size_t)ranks);
    for (int i = 0; i < (int)timelines; i++) {
        clocks[i].own = i * ranks + rank;
        clocks[i].count = (int)timelines * ranks;
    }
    shmwin_runtime = runtime;
    return true;
}

void shmwin_order_join(void)
{
    members[shmwin_own_rank].is_present = true;
}

bool shmwin_order_knows(int rank)
{
    return rank >= 0 && rank < shmwin_ranks && members[rank].is_present;
}

size_t shmwin_words_of_clock(void)
{
    return shmwin_clock_words(&clocks[0]);
}

size_t shmwin_own_clock_index(void)
{
    unsigned number = shmwin_runtime->thread_number;
    return !number || timelines == 1 || shmwin_runtime->are_threads_merged
               ? 0
               : 1 + (number - 1) % (timelines - 1);
}

SHMWIN_COLD static void merge_threads(void)
{
    for (size_t i = 1; i < timelines; i++) {
        shmwin_clock_fence(&clocks[i]);
        shmwin_clock_acquire(&clocks[0], (const shmwin_shared_clock *)clocks[i].times);
    }
    shmwin_clock_fence(&clocks[0]);
}

struct shmwin_clock *shmwin_own_clock(void)
{
    static bool has_merged;
    size_t index = shmwin_own_clock_index();
    if (SHMWIN_UNLIKELY(shmwin_runtime->are_threads_merged) && !has_merged) {
        has_merged = true;
        merge_threads();
    }
    return &clocks[index];
}

void shmwin_order_publish(void)
{
    shmwin_clock_release(shmwin_own_clock(), members[shmwin_own_rank].published);
}

void shmwin_order_assume_from(int rank)
{
    shmwin_clock_acquire(shmwin_own_clock(), members[rank].published);
}

void shmwin_order_assume(void)
{
    for (int rank = 0; rank < shmwin_ranks; rank++)
        shmwin_order_assume_from(rank);
}

void shmwin_order_start_collective(void)
{
    shmwin_clock_release(shmwin_own_clock(), members[shmwin_own_rank].started);
}

void shmwin_order_end_collective(void)
{
    for (int rank = 0; rank < shmwin_ranks; rank++)
        shmwin_clock_acquire(shmwin_own_clock(), members[rank].started);
}

void shmwin_order_threads(void)
{
    static shmwin_shared_clock of_all[2 * SHMWIN_MOST_CLOCKS];
    if (!shmwin_runtime->has_threads)
        return;
    shmwin_clock_release(shmwin_own_clock(), of_all);
    shmwin_clock_acquire(shmwin_own_clock(), of_all);
}

void shmwin_order_lose_track(void)
{
    members[shmwin_own_rank].has_lost_track = true;
}

bool shmwin_order_has_lost_track(int rank)
{
    return members[rank].has_lost_track;
}
