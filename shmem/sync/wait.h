// The one wait routine: spin, keep the host's progress going, yield, then sleep with a timeout.
//
//     struct shmwin_waiter waiter = {0};
//     while (!condition)
//         shmwin_wait(&waiter, bell);
#pragma once

#include "shmem/base.h"

#include <stdatomic.h>

// An event count in shared memory. Its low bit says that someone may be asleep on it.
struct shmwin_bell {
    _Atomic uint32_t rings;
};

// What a wait is for, so that a long one can be explained. In a cause, `object` is the waiter's own
// view of the barrier, locks, signals, queue or team, and `subject` is a rank.
enum shmwin_awaited {
    SHMWIN_AWAITS_NOTHING_LONG,
    SHMWIN_AWAITS_BARRIER,
    SHMWIN_AWAITS_POST,
    SHMWIN_AWAITS_COMPLETIONS,
    SHMWIN_AWAITS_SHARED_LOCK,
    SHMWIN_AWAITS_EXCLUSIVE_LOCK,
    SHMWIN_AWAITS_ALL_LOCKS,
    SHMWIN_AWAITS_QUEUE,
    SHMWIN_AWAITS_MESSAGE, // of a collective
    SHMWIN_AWAITS_READER,  // of such messages, to make room
};

struct shmwin_cause {
    enum shmwin_awaited awaited;
    int subject;
    const void *object;
};

struct shmwin_waiter {
    struct shmwin_cause cause;
    bool has_complained;
    bool is_abandoned; // the listener sets this to end a barrier or collective that cannot finish
    bool competing;    // others want the same thing: poll less, so the holder can finish
    bool quiet;        // the caller holds something, so the host's progress must not run
    bool was_busy, is_sleepy;
    uint32_t steps;
    uint32_t armed_rings;
    struct shmwin_bell *armed;
    uint64_t idle_since, looked_at, since, told_at;
};

// `progress` advances the host's other communication, and returns true if there was any. `tells` is
// false if it may also return false after doing work, as in Open MPI 4.1.
void shmwin_wait_set_progress(bool (*progress)(void), bool tells);

// During a wait that has a cause, the waiting thread calls `tell` every SHMWIN_TELL_NS.
enum { SHMWIN_TELL_NS = 100 * 1000 * 1000 };
void shmwin_wait_set_listener(void (*tell)(struct shmwin_waiter *waiter, uint64_t now));

// Says that peers may have to share this process's core.
void shmwin_wait_expect_crowd(void);

// Whether that has been said.
bool shmwin_wait_is_crowded(void);

// Lets a little time pass. Without a bell, only the timeout ends a sleep.
void shmwin_wait(struct shmwin_waiter *waiter, struct shmwin_bell *bell);

// One step of a polling loop that the user wrote. It runs the host's progress, and yields if others
// need the core.
void shmwin_wait_poll(void);

uint64_t shmwin_now_ns(void);

void shmwin_bell_wake(struct shmwin_bell *bell);

// Ask or ring after a sequentially consistent update of what the sleepers wait for. The load pairs
// with the sleeper's arming: either it sees the bit, or the sleeper's next check sees the update.
SHMWIN_INLINE bool shmwin_bell_is_armed(struct shmwin_bell *bell)
{
    return SHMWIN_UNLIKELY(atomic_load(&bell->rings) & 1);
}

SHMWIN_INLINE void shmwin_bell_ring(struct shmwin_bell *bell)
{
    if (shmwin_bell_is_armed(bell))
        shmwin_bell_wake(bell);
}

// For after an update that is only a release. It may miss a waiter that is just falling asleep.
SHMWIN_INLINE void shmwin_bell_ring_relaxed(struct shmwin_bell *bell)
{
    if (SHMWIN_UNLIKELY(atomic_load_explicit(&bell->rings, memory_order_relaxed) & 1))
        shmwin_bell_wake(bell);
}
