// Finds out who holds a lock, for the reports on long waits and deadlocks.
#include "shmem/sync/lock.h"

static bool has_bit(const struct shmwin_locks *locks, int rank, int index)
{
    const _Atomic uint64_t *marks = locks->marks + (size_t)rank * locks->words_per_rank;
    return atomic_load_explicit(&marks[index / 64], memory_order_relaxed) >> index % 64 & 1;
}

static int writer_of(const struct shmwin_locks *locks, int target)
{
    return atomic_load_explicit(&locks->locks[target].writer, memory_order_relaxed) - 1;
}

bool shmwin_lock_is_blocked_by(const struct shmwin_locks *locks, int target, bool is_exclusive,
                               int rank)
{
    for (int other = 0; target == locks->ranks && other < locks->ranks; other++)
        if (writer_of(locks, other) == rank)
            return true;
    return writer_of(locks, target) == rank ||
           (is_exclusive && (has_bit(locks, rank, target) || has_bit(locks, rank, locks->ranks) ||
                             has_bit(locks, rank, locks->ranks + 1 + target)));
}

int shmwin_lock_find_blocker(const struct shmwin_locks *locks, int target, bool is_exclusive)
{
    uint32_t word = locks->locks[target].word, gate = locks->gate->word;
    for (int other = 0; target == locks->ranks && gate && other < locks->ranks; other++)
        if (writer_of(locks, other) >= 0)
            return writer_of(locks, other);
    if (writer_of(locks, target) >= 0 || !is_exclusive ||
        (word == SHMWIN_LOCK_IDLE && gate == word))
        return writer_of(locks, target);
    for (int rank = 0; rank < locks->ranks; rank++)
        if (rank != locks->rank && shmwin_lock_is_blocked_by(locks, target, true, rank))
            return rank;
    return -1;
}
