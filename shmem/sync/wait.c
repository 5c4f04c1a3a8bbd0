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
    COMPETING_STRIDE = 32,  // a competing waiter takes this many spin steps at once
    AWAKE_NS = 1000 * 1000, // so that a wake-up adds only a few per cent to a wait
    SLEEP_NS = 500 * 1000,  // the longest that the host's progress stands still
    SHARED_CORE_NS = 2500,  // a yield that takes longer has run someone else
    PROGRESS_BURST = 8,     // hosts run their slower business only on every few calls
    POLLS_PER_PROBE = 64,
};

static bool no_progress(bool asked)
{
    (void)asked;
    return false;
}

static bool (*host_progress)(bool) = no_progress;

// Learnt from yielding, since a launcher knows nothing of CPU quotas or other jobs.
static atomic_bool core_is_shared;

void shmwin_wait_set_progress(bool (*progress)(bool asked))
{
    host_progress = progress;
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

static void yield_core(uint64_t now)
{
    sched_yield();
    bool shared = shmwin_now_ns() - now > SHARED_CORE_NS;
    if (shared != is_crowded())
        atomic_store_explicit(&core_is_shared, shared, memory_order_relaxed);
}

static bool make_progress(const struct shmwin_waiter *waiter)
{
    return !waiter->quiet && host_progress(true);
}

static void spin(struct shmwin_waiter *waiter)
{
    for (int i = waiter->competing ? COMPETING_STRIDE : 1; i > 0; i--) {
        shmwin_pause();
        if (++waiter->steps % STEPS_PER_PROGRESS == 0 && !waiter->quiet)
            host_progress(false);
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
        if (make_progress(waiter))
            waiter->awake_since = shmwin_now_ns();
}

void shmwin_wait(struct shmwin_waiter *waiter, struct shmwin_bell *bell)
{
    if (waiter->steps < SPIN_STEPS && !is_crowded()) {
        spin(waiter);
        return;
    }
    uint64_t now = shmwin_now_ns();
    if (!waiter->awake_since) {
        waiter->awake_since = now;
        waiter->steps = SPIN_STEPS;
    }
    // The host's progress may yield too, so the two take turns.
    if (now - waiter->awake_since > AWAKE_NS)
        doze(waiter, bell);
    else if (waiter->steps++ % 2 == 0)
        yield_core(now);
    else if (make_progress(waiter))
        waiter->awake_since = now;
}

void shmwin_wait_poll(void)
{
    static _Thread_local unsigned polls;
    host_progress(false);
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
