// A reader-writer lock for every rank of a window, and a shared lock on all of them at once.
//
// After Dice and Kogan, "BRAVO: Biased Locking for Reader-Writer Locks" (USENIX ATC 2019). While a
// lock is biased, a reader only sets a mark on a cache line of its own. A writer revokes the bias
// and scans the marks once; readers then count themselves in the lock's word, until a streak of
// them restores the bias. The shared lock on all ranks is a mark on one more lock, the gate, which
// every writer checks. Nobody holds anything while waiting: an attempt either succeeds or is
// undone. Zeroed state is valid.
#pragma once

#include "shmem/sync/fence.h"
#include "shmem/sync/reservation.h"
#include "shmem/sync/wait.h"

enum {
    SHMWIN_LOCK_REVOKED = 1, // no new marks count
    SHMWIN_LOCK_DRAINED = 2, // and the old ones are gone
    SHMWIN_LOCK_WRITER = 4,
    SHMWIN_LOCK_STREAK = 8,   // the unit of counted reads since the last write
    SHMWIN_LOCK_READER = 256, // the unit of counted readers
    SHMWIN_LOCK_IDLE = SHMWIN_LOCK_REVOKED | SHMWIN_LOCK_DRAINED, // as a writer leaves it
};

struct shmwin_lock {
    alignas(SHMWIN_LINE) _Atomic uint32_t word;
    struct shmwin_bell bell;
    struct shmwin_reservation reservation;
    _Atomic int32_t writer; // its rank + 1, or 0; relaxed, since it only serves to name it
};

// One rank's view. Lock number `ranks` is the gate.
struct shmwin_locks {
    struct shmwin_lock *locks, *gate;
    _Atomic uint64_t *own_marks;
    int ranks, rank;
    // Each rank has one bit per lock for its marks, and then one per lock to show where it is a
    // counted reader.
    _Atomic uint64_t *marks;
    size_t words_per_rank;
};

enum shmwin_hold { SHMWIN_HOLD_MARK = 1, SHMWIN_HOLD_COUNT, SHMWIN_HOLD_WRITE };

// How far shmwin_lock_exclusive_quickly got.
enum shmwin_attempt { SHMWIN_WORD_WAS_BUSY, SHMWIN_HAS_WORD, SHMWIN_LOCKED };

size_t shmwin_locks_bytes(int ranks);
void shmwin_locks_init(struct shmwin_locks *locks, void *shared, int ranks, int rank);

// The slow halves of the functions below.
enum shmwin_hold shmwin_lock_shared_slowly(const struct shmwin_locks *locks, int target);
void shmwin_lock_exclusive_slowly(const struct shmwin_locks *locks, int target,
                                  enum shmwin_attempt quick);
void shmwin_lock_all_slowly(const struct shmwin_locks *locks);

// Whether `rank` holds a lock that conflicts with this one on `target`. The answer may be out of
// date, so it is only for reports.
bool shmwin_lock_is_blocked_by(const struct shmwin_locks *locks, int target, bool is_exclusive,
                               int rank);

// The first such rank but the caller, or -1. It is quick if there is none.
int shmwin_lock_find_blocker(const struct shmwin_locks *locks, int target, bool is_exclusive);

SHMWIN_INLINE void shmwin_lock_name_writer(struct shmwin_lock *lock, int32_t writer)
{
    atomic_store_explicit(&lock->writer, writer, memory_order_relaxed);
}

// All accesses to words and marks are sequentially consistent: each side first shows itself and
// then looks for the other, so that at least one of them backs off. They also order the protected
// data.
SHMWIN_INLINE void shmwin_lock_mark(const struct shmwin_locks *locks, int index)
{
    atomic_fetch_or(&locks->own_marks[(unsigned)index / 64], UINT64_C(1) << (unsigned)index % 64);
}

SHMWIN_INLINE void shmwin_lock_unmark(const struct shmwin_locks *locks, int index)
{
    atomic_fetch_and(&locks->own_marks[(unsigned)index / 64],
                     ~(UINT64_C(1) << (unsigned)index % 64));
}

// The quick halves make no call. After false, the slow half must follow, which takes back what
// they have done. This one serves the gate too.
SHMWIN_INLINE bool shmwin_lock_shared_quickly(const struct shmwin_locks *locks, int index)
{
    _Atomic uint32_t *word = &locks->locks[index].word;
    if (SHMWIN_UNLIKELY(atomic_load_explicit(word, memory_order_relaxed) & SHMWIN_LOCK_REVOKED))
        return false;
    shmwin_lock_mark(locks, index);
    return SHMWIN_LIKELY(!(atomic_load(word) & SHMWIN_LOCK_REVOKED));
}

SHMWIN_INLINE enum shmwin_attempt shmwin_lock_exclusive_quickly(const struct shmwin_locks *locks,
                                                                int target)
{
    struct shmwin_lock *lock = &locks->locks[target];
    uint32_t idle = SHMWIN_LOCK_IDLE;
    if (SHMWIN_UNLIKELY(
            !atomic_compare_exchange_strong(&lock->word, &idle, idle | SHMWIN_LOCK_WRITER)))
        return SHMWIN_WORD_WAS_BUSY;
    if (SHMWIN_UNLIKELY(atomic_load(&locks->gate->word) != SHMWIN_LOCK_IDLE ||
                        shmwin_reservation_exists(&lock->reservation) ||
                        shmwin_reservation_exists(&locks->gate->reservation)))
        return SHMWIN_HAS_WORD;
    shmwin_lock_name_writer(lock, locks->rank + 1);
    return SHMWIN_LOCKED;
}

SHMWIN_INLINE void shmwin_lock_all(const struct shmwin_locks *locks)
{
    if (!shmwin_lock_shared_quickly(locks, locks->ranks))
        shmwin_lock_all_slowly(locks);
}

// A full fence. Returns the bell that the caller must ring.
SHMWIN_INLINE struct shmwin_bell *shmwin_unlock_silently(const struct shmwin_locks *locks,
                                                         int index, enum shmwin_hold hold)
{
    struct shmwin_lock *lock = &locks->locks[index];
    if (hold == SHMWIN_HOLD_WRITE)
        shmwin_lock_name_writer(lock, 0);
    else if (hold == SHMWIN_HOLD_COUNT)
        shmwin_lock_unmark(locks, locks->ranks + 1 + index);
    if (hold == SHMWIN_HOLD_MARK)
        shmwin_lock_unmark(locks, index);
    else
        atomic_fetch_sub(&lock->word,
                         hold == SHMWIN_HOLD_WRITE ? SHMWIN_LOCK_WRITER : SHMWIN_LOCK_READER);
    shmwin_fence_after_update();
    return &lock->bell;
}

SHMWIN_INLINE void shmwin_unlock(const struct shmwin_locks *locks, int target,
                                 enum shmwin_hold hold)
{
    shmwin_bell_ring(shmwin_unlock_silently(locks, target, hold));
}

SHMWIN_INLINE void shmwin_unlock_all(const struct shmwin_locks *locks)
{
    shmwin_unlock(locks, locks->ranks, SHMWIN_HOLD_MARK);
}
