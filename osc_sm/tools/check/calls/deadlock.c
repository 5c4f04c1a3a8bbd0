#include "osc_sm/tools/check/calls/deadlock.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/tools/check/order/findings.h"
#include "osc_sm/tools/journal/caller.h"
#include "osc_sm/tools/journal/journal.h"
#include "shmem/sync/wait.h"

#include <stdio.h>
#include <unistd.h>

#define SECOND UINT64_C(1000000000)

// These are generous: 20 MB/s, and a tenth of a millisecond for a message.
enum { PATIENCE_SECONDS = 5, NS_PER_BYTE = 50, NS_PER_MESSAGE = 100000, NS_PER_RANK = 50000000 };
enum { POLLS_PER_LOOK = 16, EXIT_FINDING = 66 };

// A rank writes `site` and `call` before `since_ns`, and rank 0 reads them after it.
static struct waiter {
    alignas(SHMWIN_LINE) _Atomic uint64_t since_ns; // 0 unless it has been waiting for a while
    _Atomic uint64_t polled_ns, transfer_ns;
    atomic_bool is_for_system, has_threads, is_ruled_out;
    uint32_t site;
    char call[40];
} * waiters;

static _Thread_local struct wait {
    const char *call; // NULL unless this thread is in one that waits
    enum shmwin_waiting waiting;
    unsigned polls;
    uint64_t since_ns, polled_ns, transfer_ns;
    bool is_shown, has_reported;
} wait;

static _Atomic uint64_t requests_ns;

static uint64_t time_to_move(size_t bytes)
{
    return shmwin_min(bytes, (size_t)1 << 40) * NS_PER_BYTE + NS_PER_MESSAGE;
}

static uint64_t patience_ns(void)
{
    uint64_t longest = 0, seconds = shmwin_min((size_t)shmwin_settings[SHMWIN_SETTING_STUCK_AFTER],
                                               PATIENCE_SECONDS);
    for (int rank = 0; rank < shmwin_ranks; rank++)
        longest = shmwin_max(longest, waiters[rank].transfer_ns);
    return seconds * SECOND + (longest + NS_PER_RANK) * (uint64_t)shmwin_ranks;
}

static bool is_deadlock(uint64_t now)
{
    uint64_t patience = patience_ns();
    bool are_all_for_system = true;
    for (const struct waiter *waiter = waiters; waiter < waiters + shmwin_ranks; waiter++) {
        uint64_t since = waiter->since_ns;
        if (!since || since + patience > now || waiter->polled_ns + SECOND < now ||
            waiter->is_ruled_out)
            return false;
        are_all_for_system &= waiter->is_for_system;
    }
    return !are_all_for_system;
}

// Where threads may call MPI, one that is busy now may end the wait later.
static void report(void)
{
    bool is_certain = true;
    shmwin_runtime->lock();
    for (int rank = 0; rank < shmwin_ranks; rank++) {
        struct shmwin_party_to_race party = {rank, waiters[rank].site, SHMWIN_CALL};
        struct shmwin_finding finding = shmwin_finding_of(0, SHMWIN_DEADLOCK, party, party);
        snprintf(finding.text, sizeof finding.text, "waits in %.39s", waiters[rank].call);
        shmwin_finding_add(finding);
        is_certain &= !waiters[rank].has_threads;
    }
    shmwin_runtime->unlock();
    wait.has_reported = true;
    int other = shmwin_ranks - 1;
    while (other > 1 && strcmp(waiters[other].call, wait.call) == 0)
        other--;
    shmwin_say("deadlock: all ranks are waiting, rank 0 in %s and rank %d in %.39s; %s", wait.call,
               other, waiters[other].call,
               is_certain ? "the job is ended"
                          : "unless another thread ends that, stop the job to see their lines");
    if (is_certain) {
        fflush(stdout);
        _exit(EXIT_FINDING);
    }
}

// MPI Sessions have no parent to ask for, and no one level of threads.
static void show(struct waiter *own)
{
    MPI_Comm parent = MPI_COMM_NULL;
    int has_world = false, has_ended = false,
        level = *shmwin_host_threads_flag() ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    PMPI_Initialized(&has_world);
    PMPI_Finalized(&has_ended);
    if (has_world && !has_ended) {
        PMPI_Comm_get_parent(&parent);
        PMPI_Query_thread(&level);
    }
    own->site = shmwin_caller();
    snprintf(own->call, sizeof own->call, "%s", wait.call);
    own->is_for_system = wait.waiting == SHMWIN_WAITS_FOR_SYSTEM;
    own->has_threads = level == MPI_THREAD_MULTIPLE;
    if (parent != MPI_COMM_NULL)
        own->is_ruled_out = true;
    own->transfer_ns = wait.transfer_ns + requests_ns;
    wait.is_shown = true;
}

// A rank that has not polled for a second was working or stopped, and begins to wait anew.
static int on_progress(void)
{
    if (!wait.call || ++wait.polls % POLLS_PER_LOOK || shmwin_runtime->thread()->is_in_checker)
        return 0;
    struct waiter *own = &waiters[shmwin_own_rank];
    uint64_t now = shmwin_now_ns();
    if (now - wait.polled_ns > SECOND)
        wait.since_ns = now;
    wait.polled_ns = now;
    if (!wait.is_shown && now - wait.since_ns < SECOND / 2)
        return 0;
    if (!wait.is_shown)
        show(own);
    own->since_ns = wait.since_ns;
    own->polled_ns = now;
    if (shmwin_own_rank == 0 && !wait.has_reported && is_deadlock(now))
        report();
    return 0;
}

bool shmwin_deadlock_start(void)
{
    if (!waiters)
        waiters = shmwin_journal_share("waiters", (size_t)shmwin_ranks * sizeof *waiters);
    if (waiters && shmwin_settings[SHMWIN_SETTING_STUCK_AFTER])
        shmwin_host_add_progress(on_progress);
    return waiters;
}

void shmwin_deadlock_stop(void)
{
    if (waiters && shmwin_settings[SHMWIN_SETTING_STUCK_AFTER])
        shmwin_host_remove_progress(on_progress);
}

void shmwin_deadlock_begin_call(const char *name, enum shmwin_waiting waiting)
{
    wait = (struct wait){.call = waiting == SHMWIN_RETURNS ? NULL : name, .waiting = waiting};
}

void shmwin_deadlock_end_call(void)
{
    wait.call = NULL;
    if (wait.is_shown)
        waiters[shmwin_own_rank].since_ns = 0;
    if (wait.has_reported) {
        shmwin_runtime->lock();
        shmwin_findings_withdraw(SHMWIN_DEADLOCK);
        shmwin_runtime->unlock();
    }
}

void shmwin_deadlock_expect(size_t bytes)
{
    wait.transfer_ns += time_to_move(bytes);
}

void shmwin_deadlock_count_request(size_t bytes, int change)
{
    requests_ns += time_to_move(bytes) * (uint64_t)change;
}

void shmwin_deadlock_rule_out(void)
{
    waiters[shmwin_own_rank].is_ruled_out = true;
}
