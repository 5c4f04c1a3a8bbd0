#include "shmem/sync/wait.h"

#include "shmem/sync/fence.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SPIN_STEPS = 128,
    STEPS_PER_PROGRESS = 32,
    COMPETING_STRIDE = 32, // a competing waiter takes this many spin steps at once
    STEPS_PER_YIELD = 256, // on a core that nobody else has wanted so far
    SLEEP_NS = 500 * 1000, // the longest that the host's progress stands still
    // Idle time before the first sleep, so that a sleep adds only a few per cent to a wait.
    AWAKE_NS = 16 * SLEEP_NS,
    AWAKE_IF_WANTED_NS = 2 * SLEEP_NS,
    SHARED_CORE_NS = 2500,      // a yield that takes longer has run someone else
    LOST_SLICE_NS = 500 * 1000, // a longer one has run a thread that never yields
    LONGEST_SLICE_NS = 10 * 1000 * 1000,
    SLICES_TO_REMEMBER = 64,
    PROGRESS_BURST = 8, // Open MPI runs its low-priority progress only every few calls
    POLLS_PER_PROBE = 64,
};

static bool no_progress(void)
{
    return false;
}

static bool (*host_progress)(void) = no_progress;
static bool progress_tells = true;
static void (*listener)(struct shmwin_waiter *waiter, uint64_t now);
static atomic_bool expects_crowd;

// These are learnt while waiting, since a launcher knows nothing of CPU quotas, threads or other
// programs. A stranger is a thread on our core that keeps it for whole time slices.
static atomic_bool core_is_shared;
static _Atomic uint64_t has_stranger_until;

void shmwin_wait_set_progress(bool (*progress)(void), bool tells)
{
    host_progress = progress;
    progress_tells = tells;
}

void shmwin_wait_set_listener(void (*tell)(struct shmwin_waiter *waiter, uint64_t now))
{
    listener = tell;
}

void shmwin_wait_expect_crowd(void)
{
    expects_crowd = true;
}

uint64_t shmwin_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool is_crowded(void)
{
    return atomic_load_explicit(&core_is_shared, memory_order_relaxed);
}

static bool has_stranger(uint64_t now)
{
    return now < atomic_load_explicit(&has_stranger_until, memory_order_relaxed);
}

bool shmwin_wait_is_crowded(void)
{
    return expects_crowd;
}

static void note_lost_slice(uint64_t now, uint64_t lost)
{
    atomic_store_explicit(&has_stranger_until,
                          now + SLICES_TO_REMEMBER * shmwin_min(lost, LONGEST_SLICE_NS),
                          memory_order_relaxed);
}

// A yield helps only if a peer gets the core. If no peer should be on it, a yield that lost a whole
// time slice went to a computing thread or another program, so we stop yielding for a while.
static bool may_yield(uint64_t now)
{
    return expects_crowd || !has_stranger(now);
}

static void yield_core(uint64_t now)
{
    if (!may_yield(now))
        return;
    sched_yield();
    uint64_t took = shmwin_now_ns() - now;
    if (took > LOST_SLICE_NS)
        note_lost_slice(now, took);
    bool shared = took > SHARED_CORE_NS && (took <= LOST_SLICE_NS || expects_crowd);
    if (shared != is_crowded())
        atomic_store_explicit(&core_is_shared, shared, memory_order_relaxed);
}

static void make_progress(struct shmwin_waiter *waiter)
{
    waiter->was_busy |= !waiter->quiet && host_progress();
}

static void spin(struct shmwin_waiter *waiter)
{
    for (int i = waiter->competing ? COMPETING_STRIDE : 1; i > 0; i--) {
        shmwin_pause();
        if (++waiter->steps % STEPS_PER_PROGRESS == 0)
            make_progress(waiter);
    }
}

// Arming and sleeping are separate steps, so that the caller checks its condition between them.
static void doze(struct shmwin_waiter *waiter, struct shmwin_bell *bell)
{
    static const struct timespec timeout = {.tv_nsec = SLEEP_NS};
    if (bell && waiter->armed != bell) {
        waiter->armed = bell;
        waiter->armed_rings = atomic_fetch_or(&bell->rings, 1) | 1;
        shmwin_fence_after_update(); // before the caller's check; pairs with shmwin_bell_ring
        return;
    }
    if (bell)
        syscall(SYS_futex, &bell->rings, FUTEX_WAIT, waiter->armed_rings, &timeout, NULL, 0);
    else
        nanosleep(&timeout, NULL);
    waiter->armed = NULL;
    for (int i = 0; i < PROGRESS_BURST; i++)
        make_progress(waiter);
}

// A waiter is blind if the host's progress does not report whether messages are arriving. Sleeping
// would delay them, so a blind waiter sleeps only while a peer wants its core.
static bool is_blind(const struct shmwin_waiter *waiter)
{
    return !progress_tells && !waiter->quiet;
}

static bool should_sleep(struct shmwin_waiter *waiter, uint64_t now)
{
    // So long a gap between two checks means that we were preempted, or throttled by a CPU quota.
    if (waiter->looked_at && !waiter->was_busy &&
        now - waiter->looked_at > UINT64_C(4) * LOST_SLICE_NS)
        note_lost_slice(now, now - waiter->looked_at);
    waiter->looked_at = now;
    if (!waiter->idle_since || waiter->was_busy)
        waiter->idle_since = now;
    waiter->was_busy = false;
    uint64_t idle = now - waiter->idle_since;
    if (is_blind(waiter))
        return is_crowded() && may_yield(now) && idle > AWAKE_IF_WANTED_NS;
    return idle > (is_crowded() || has_stranger(now) ? AWAKE_IF_WANTED_NS : AWAKE_NS);
}

static void tell_if_long(struct shmwin_waiter *waiter, uint64_t now)
{
    if (!waiter->since)
        waiter->since = waiter->told_at = now;
    if (now - waiter->told_at < SHMWIN_TELL_NS || !waiter->cause.awaited || !listener)
        return;
    waiter->told_at = now;
    listener(waiter, now);
}

void shmwin_wait(struct shmwin_waiter *waiter, struct shmwin_bell *bell)
{
    bool crowded = is_crowded();
    if (waiter->steps < SPIN_STEPS && !crowded) {
        spin(waiter);
        return;
    }
    waiter->steps = (uint32_t)shmwin_max(waiter->steps, SPIN_STEPS);
    // The host's progress may yield too, so on a shared core the two take turns.
    uint32_t turn = (waiter->steps++ - SPIN_STEPS) & (crowded ? 1 : STEPS_PER_YIELD - 1);
    if (turn != 0 && !waiter->is_sleepy) {
        make_progress(waiter);
        shmwin_pause();
        return;
    }
    uint64_t now = shmwin_now_ns();
    tell_if_long(waiter, now);
    waiter->is_sleepy = should_sleep(waiter, now);
    // A blind waiter also yields before each sleep, because timing a yield is the only way to learn
    // that the core is no longer shared and that it should stop sleeping.
    if (!waiter->is_sleepy || (is_blind(waiter) && !waiter->armed))
        yield_core(now);
    if (waiter->is_sleepy) {
        doze(waiter, bell);
        waiter->looked_at = 0;
    }
}

void shmwin_wait_poll(void)
{
    static _Thread_local unsigned polls;
    host_progress();
    if (is_crowded() || ++polls % POLLS_PER_PROBE == 0)
        yield_core(shmwin_now_ns());
}

void shmwin_bell_wake(struct shmwin_bell *bell)
{
    // Whoever clears the bit wakes everyone; the new count stops those who were about to sleep.
    uint32_t rings = atomic_load_explicit(&bell->rings, memory_order_relaxed);
    if (rings & 1 && atomic_compare_exchange_strong(&bell->rings, &rings, rings + 1))
        syscall(SYS_futex, &bell->rings, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
