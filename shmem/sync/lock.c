#include "shmem/sync/lock.h"

enum {
    STREAK_MASK = SHMWIN_LOCK_READER - SHMWIN_LOCK_STREAK,
    PATIENCE_NS = 1000 * 1000, // after this, any waiter makes a reservation
};

// One acquisition that did not succeed at once.
struct attempt {
    struct shmwin_lock *lock;    // the lock that it wants, and may reserve
    struct shmwin_lock *blocker; // the lock on whose bell it waits
    // Readers are in the way. New ones keep coming unless the waiter makes a reservation.
    bool urgent;
    uint64_t since, now;
    struct shmwin_waiter waiter;
};

static size_t mark_words(int ranks)
{
    return shmwin_round_up((size_t)ranks / 32 + 1, SHMWIN_LINE / sizeof(uint64_t));
}

size_t shmwin_locks_bytes(int ranks)
{
    return ((size_t)ranks + 1) * sizeof(struct shmwin_lock) +
           (size_t)ranks * mark_words(ranks) * sizeof(uint64_t);
}

void shmwin_locks_init(struct shmwin_locks *locks, void *shared, int ranks, int rank)
{
    locks->locks = shared;
    locks->gate = &locks->locks[ranks];
    locks->ranks = ranks;
    locks->rank = rank;
    locks->marks = (_Atomic uint64_t *)(locks->gate + 1);
    locks->words_per_rank = mark_words(ranks);
    locks->own_marks = locks->marks + (size_t)rank * locks->words_per_rank;
}

// The clock is read only once there is a reservation or a wait.
static void read_clock(struct attempt *attempt)
{
    attempt->now = shmwin_now_ns();
    if (!attempt->since)
        attempt->since = attempt->now;
}

static bool blocked(struct attempt *attempt, struct shmwin_lock *blocker, bool by_readers)
{
    attempt->blocker = blocker;
    attempt->urgent |= by_readers;
    return false;
}

static bool may_pass_reservation(struct attempt *attempt, struct shmwin_lock *lock)
{
    if (!shmwin_reservation_exists(&lock->reservation))
        return true;
    read_clock(attempt);
    return !shmwin_reservation_blocks(&lock->reservation, attempt->since, attempt->now) ||
           blocked(attempt, lock, false);
}

static void wait_for_turn(struct attempt *attempt)
{
    read_clock(attempt);
    if (attempt->urgent || attempt->now - attempt->since > PATIENCE_NS)
        shmwin_reservation_make(&attempt->lock->reservation, attempt->since);
    attempt->waiter.competing = !attempt->urgent;
    shmwin_wait(&attempt->waiter, &attempt->blocker->bell);
}

static void finish(struct attempt *attempt)
{
    if (attempt->since)
        shmwin_reservation_drop(&attempt->lock->reservation, attempt->since);
}

// The word after one more reader has counted itself in.
static uint32_t with_reader(uint32_t word, const struct shmwin_lock *lock)
{
    word += SHMWIN_LOCK_READER;
    if ((word & STREAK_MASK) != STREAK_MASK)
        return word + SHMWIN_LOCK_STREAK;
    return shmwin_reservation_exists(&lock->reservation) ? word : word & ~(SHMWIN_LOCK_READER - 1U);
}

static bool try_shared(struct attempt *attempt)
{
    struct shmwin_lock *lock = attempt->lock;
    if (!may_pass_reservation(attempt, lock))
        return false;
    uint32_t word = atomic_load(&lock->word);
    while (!(word & SHMWIN_LOCK_WRITER))
        if (atomic_compare_exchange_weak(&lock->word, &word, with_reader(word, lock)))
            return true;
    return blocked(attempt, lock, false);
}

static void take_back_mark(const struct shmwin_locks *locks, int index)
{
    if (atomic_load(&locks->own_marks[index / 64]) >> index % 64 & 1)
        shmwin_unlock(locks, index, SHMWIN_HOLD_MARK);
}

enum shmwin_hold shmwin_lock_shared_slowly(const struct shmwin_locks *locks, int target)
{
    take_back_mark(locks, target);
    struct attempt attempt = {.lock = &locks->locks[target],
                              .waiter.cause = {SHMWIN_AWAITS_SHARED_LOCK, target, locks}};
    while (!try_shared(&attempt))
        wait_for_turn(&attempt);
    finish(&attempt);
    shmwin_lock_mark(locks, locks->ranks + 1 + target);
    return SHMWIN_HOLD_COUNT;
}

static bool anyone_marked(const struct shmwin_locks *locks, const struct shmwin_lock *lock)
{
    size_t index = (size_t)(lock - locks->locks);
    const _Atomic uint64_t *word = &locks->marks[index / 64];
    for (int rank = 0; rank < locks->ranks; rank++, word += locks->words_per_rank)
        if (atomic_load(word) >> index % 64 & 1)
            return true;
    return false;
}

// Sets the writer bit. If counted readers are in the way, it revokes the bias so that no more come.
static bool take_word(struct attempt *attempt)
{
    struct shmwin_lock *lock = attempt->lock;
    uint32_t word = atomic_load(&lock->word);
    if (word >= SHMWIN_LOCK_READER) {
        if (!(word & SHMWIN_LOCK_REVOKED))
            atomic_fetch_or(&lock->word, SHMWIN_LOCK_REVOKED);
        return blocked(attempt, lock, true);
    }
    uint32_t taken = (word & SHMWIN_LOCK_DRAINED) | SHMWIN_LOCK_REVOKED | SHMWIN_LOCK_WRITER;
    return (!(word & SHMWIN_LOCK_WRITER) &&
            atomic_compare_exchange_strong(&lock->word, &word, taken)) ||
           blocked(attempt, lock, false);
}

// The caller holds a writer bit, so nobody can restore the bias of either lock meanwhile: a reader
// of its own lock sees the bit, and so does any scan that starts once the gate is seen without
// readers.
static bool drain(const struct shmwin_locks *locks, struct attempt *attempt,
                  struct shmwin_lock *lock)
{
    uint32_t word = atomic_load(&lock->word);
    if (!(word & SHMWIN_LOCK_REVOKED))
        word = atomic_fetch_or(&lock->word, SHMWIN_LOCK_REVOKED);
    if (word >= SHMWIN_LOCK_READER)
        return blocked(attempt, lock, true);
    if (word & SHMWIN_LOCK_DRAINED)
        return true;
    if (anyone_marked(locks, lock))
        return blocked(attempt, lock, true);
    atomic_fetch_or(&lock->word, SHMWIN_LOCK_DRAINED);
    return true;
}

static bool may_pass_reservations(const struct shmwin_locks *locks, struct attempt *attempt)
{
    return may_pass_reservation(attempt, attempt->lock) &&
           may_pass_reservation(attempt, locks->gate);
}

static bool try_exclusive(const struct shmwin_locks *locks, struct attempt *attempt, bool has_word)
{
    bool may_pass = may_pass_reservations(locks, attempt);
    if (!has_word && !(may_pass && take_word(attempt)))
        return false;
    if (may_pass && drain(locks, attempt, attempt->lock) && drain(locks, attempt, locks->gate))
        return true;
    // The bell is not rung, or two blocked writers would keep waking each other. A sleeper that
    // misses this release wakes at its timeout.
    atomic_fetch_sub(&attempt->lock->word, SHMWIN_LOCK_WRITER);
    return false;
}

void shmwin_lock_exclusive_slowly(const struct shmwin_locks *locks, int target,
                                  enum shmwin_attempt quick)
{
    bool has_word = quick == SHMWIN_HAS_WORD;
    struct attempt attempt = {.lock = &locks->locks[target],
                              .waiter.cause = {SHMWIN_AWAITS_EXCLUSIVE_LOCK, target, locks}};
    // Looking at a taken word again at once would only take its line from the holder.
    if (!has_word && atomic_load(&attempt.lock->word) & SHMWIN_LOCK_WRITER) {
        blocked(&attempt, attempt.lock, false);
        wait_for_turn(&attempt);
    }
    for (; !try_exclusive(locks, &attempt, has_word); has_word = false)
        wait_for_turn(&attempt);
    shmwin_lock_name_writer(attempt.lock, locks->rank + 1);
    finish(&attempt);
}

static bool finds_no_writer(const struct shmwin_locks *locks, struct attempt *attempt)
{
    for (struct shmwin_lock *lock = locks->locks; lock < locks->gate; lock++) {
        if (atomic_load(&lock->word) & SHMWIN_LOCK_WRITER)
            return blocked(attempt, lock, false);
        if (!may_pass_reservation(attempt, lock))
            return false;
    }
    return true;
}

// Counting as a reader of the gate keeps new writers out during the scan for old ones. A mark then
// replaces the count.
static bool try_all(const struct shmwin_locks *locks, struct attempt *attempt)
{
    struct shmwin_lock *gate = locks->gate;
    if (!finds_no_writer(locks, attempt))
        return false;
    atomic_fetch_add(&gate->word, SHMWIN_LOCK_READER);
    bool clear = finds_no_writer(locks, attempt);
    if (clear) {
        shmwin_lock_mark(locks, locks->ranks);
        atomic_fetch_and(&gate->word, ~(uint32_t)SHMWIN_LOCK_IDLE);
    }
    atomic_fetch_sub(&gate->word, SHMWIN_LOCK_READER);
    return clear;
}

void shmwin_lock_all_slowly(const struct shmwin_locks *locks)
{
    take_back_mark(locks, locks->ranks);
    struct attempt attempt = {.lock = locks->gate,
                              .waiter.cause = {SHMWIN_AWAITS_ALL_LOCKS, locks->ranks, locks}};
    while (!try_all(locks, &attempt))
        wait_for_turn(&attempt);
    finish(&attempt);
}
