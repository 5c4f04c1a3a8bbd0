// The locks: exclusion, fairness, and what readers write.
#include "tests/core/sync/crew.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shmem/sync/lock.h"

// The window has more ranks than the test runs, so that the marks of a rank take two words.
enum { RANKS = 70, TARGET = 65, STATE_BYTES = 16384, ROUNDS = 3000, STREAK = 100 };

enum mode { SHARED, EXCLUSIVE, ALL };

struct scene {
    alignas(SHMWIN_LINE) char state[STATE_BYTES];
    enum mode usual, rare;
    uint64_t first[RANKS], second[RANKS]; // equal unless a writer is inside
    _Atomic uint64_t writes;
    _Atomic int entries, stage;
};

static struct shmwin_locks view(void *state, int member)
{
    struct shmwin_locks locks;
    shmwin_locks_init(&locks, state, RANKS, RANKS - 1 - member);
    return locks;
}

static enum shmwin_hold enter(const struct shmwin_locks *locks, enum mode mode, int target)
{
    if (mode == ALL) {
        shmwin_lock_all(locks);
        return SHMWIN_HOLD_MARK;
    }
    if (mode == SHARED)
        return shmwin_lock_shared_quickly(locks, target) ? SHMWIN_HOLD_MARK
                                                         : shmwin_lock_shared_slowly(locks, target);
    enum shmwin_attempt quick = shmwin_lock_exclusive_quickly(locks, target);
    if (quick != SHMWIN_LOCKED)
        shmwin_lock_exclusive_slowly(locks, target, quick);
    return SHMWIN_HOLD_WRITE;
}

static void leave(const struct shmwin_locks *locks, enum mode mode, int target,
                  enum shmwin_hold hold)
{
    if (mode == ALL)
        shmwin_unlock_all(locks);
    else
        shmwin_unlock(locks, target, hold);
}

static void pass_through(const struct shmwin_locks *locks, enum mode mode, int target)
{
    leave(locks, mode, target, enter(locks, mode, target));
}

static void play(void **state, int size, team_body *body, enum mode usual, enum mode rare)
{
    assert_true(shmwin_locks_bytes(RANKS) <= STATE_BYTES);
    struct scene *scene = shared_alloc(sizeof *scene);
    scene->usual = usual;
    scene->rare = rare;
    crew_run(state, size, body, scene);
    assert_int_equal(scene->first[0] + scene->first[TARGET], scene->writes);
    shared_free(scene, sizeof *scene);
}

static void use_data(struct scene *scene, enum mode mode, int target, bool dawdle)
{
    uint64_t first = scene->first[target];
    if (mode == EXCLUSIVE)
        scene->first[target] = first + 1;
    if (dawdle)
        sched_yield();
    assert_int_equal(scene->second[target], first);
    if (mode == EXCLUSIVE) {
        scene->second[target] = first + 1;
        atomic_fetch_add_explicit(&scene->writes, 1, memory_order_relaxed);
    }
}

// Spells with few writers let the bias come back.
static void lock_at_random(int rank, int size, void *context)
{
    (void)size;
    struct scene *scene = context;
    struct shmwin_locks locks = view(scene->state, rank);
    struct rng rng = {(uint64_t)rank};
    for (int round = 0; round < ROUNDS; round++) {
        int target = rng_below(&rng, 2) ? TARGET : 0;
        bool writes = rng_below(&rng, round / 500 % 2 ? 2 : 100) == 0;
        enum mode mode = writes ? EXCLUSIVE : rng_below(&rng, 4) ? SHARED : ALL;
        enum shmwin_hold hold = enter(&locks, mode, target);
        use_data(scene, mode, target, rng_below(&rng, 64) == 0);
        leave(&locks, mode, target, hold);
    }
}

static void writers_are_alone(void **state)
{
    play(state, 2, lock_at_random, SHARED, SHARED);
    play(state, 6, lock_at_random, SHARED, SHARED);
}

static void come_while_held(int rank, int size, void *context)
{
    (void)size;
    struct scene *scene = context;
    struct shmwin_locks locks = view(scene->state, rank);
    if (rank == 0) {
        enum shmwin_hold hold = enter(&locks, scene->usual, TARGET);
        scene->stage = 1;
        AWAIT(shmwin_reservation_exists(&locks.locks[TARGET].reservation) ||
              shmwin_reservation_exists(&locks.gate->reservation) || scene->entries);
        assert_int_equal(scene->entries, 0);
        leave(&locks, scene->usual, TARGET, hold);
    } else {
        AWAIT(scene->stage == 1);
        enum shmwin_hold hold = enter(&locks, scene->rare, TARGET);
        scene->entries++;
        assert_false(shmwin_reservation_exists(&locks.locks[TARGET].reservation));
        assert_false(shmwin_reservation_exists(&locks.gate->reservation));
        leave(&locks, scene->rare, TARGET, hold);
    }
}

static void a_conflicting_lock_waits_for_the_holder(void **state)
{
    play(state, 2, come_while_held, EXCLUSIVE, EXCLUSIVE);
    play(state, 2, come_while_held, EXCLUSIVE, SHARED);
    play(state, 2, come_while_held, EXCLUSIVE, ALL);
    play(state, 2, come_while_held, SHARED, EXCLUSIVE);
    play(state, 2, come_while_held, ALL, EXCLUSIVE);
}

static void hold_together(int rank, int size, void *context)
{
    struct scene *scene = context;
    struct shmwin_locks locks = view(scene->state, rank);
    enum mode mode = rank % 2 ? scene->rare : scene->usual;
    int target = scene->usual == EXCLUSIVE ? rank : TARGET;
    enum shmwin_hold hold = enter(&locks, mode, target);
    scene->entries++;
    AWAIT(scene->entries == size);
    leave(&locks, mode, target, hold);
}

static void locks_that_do_not_conflict_are_held_together(void **state)
{
    play(state, 4, hold_together, SHARED, ALL);
    play(state, 4, hold_together, EXCLUSIVE, SHARED);
}

// A holder stays until another has come in, or for 200 naps. Left to themselves, the holders would
// never all be out at once.
static void overlap_until_the_rare_one_is_through(int rank, int size, void *context)
{
    struct scene *scene = context;
    struct shmwin_locks locks = view(scene->state, rank);
    if (rank == 0) {
        AWAIT(scene->entries > 10 * size);
        pass_through(&locks, scene->rare, TARGET);
        scene->stage = 1;
    }
    int target = scene->rare == ALL ? rank : TARGET;
    while (!scene->stage) {
        enum shmwin_hold hold = enter(&locks, scene->usual, target);
        int entries = ++scene->entries;
        for (int naps = 0; naps < 200 && scene->entries == entries; naps++)
            usleep(50);
        leave(&locks, scene->usual, target, hold);
    }
}

static void a_stream_of_holders_starves_nobody(void **state)
{
    play(state, 4, overlap_until_the_rare_one_is_through, SHARED, EXCLUSIVE);
    play(state, 4, overlap_until_the_rare_one_is_through, ALL, EXCLUSIVE);
    play(state, 4, overlap_until_the_rare_one_is_through, EXCLUSIVE, ALL);
}

// Rank 0 holds a lock until rank 2 has had one, which comes when rank 1 waits for rank 0.
static void come_behind_a_waiter(int rank, int size, void *context)
{
    (void)size;
    struct scene *scene = context;
    struct shmwin_locks locks = view(scene->state, rank);
    if (rank == 0) {
        enum shmwin_hold hold = enter(&locks, scene->usual, TARGET);
        scene->stage = 1;
        AWAIT(scene->stage == 2);
        leave(&locks, scene->usual, TARGET, hold);
    } else if (rank == 1) {
        AWAIT(scene->stage == 1);
        pass_through(&locks, scene->rare, TARGET);
        assert_int_equal(scene->stage, 2);
    } else {
        AWAIT(shmwin_reservation_exists(scene->rare == ALL ? &locks.gate->reservation
                                                           : &locks.locks[TARGET].reservation));
        pass_through(&locks, scene->usual, scene->usual == EXCLUSIVE ? 0 : TARGET);
        scene->stage = 2;
    }
}

static void nobody_deadlocks_behind_a_waiter(void **state)
{
    play(state, 3, come_behind_a_waiter, SHARED, EXCLUSIVE);
    play(state, 3, come_behind_a_waiter, ALL, EXCLUSIVE);
    play(state, 3, come_behind_a_waiter, EXCLUSIVE, ALL);
}

static size_t only_changed_line(const char *before, const char *after)
{
    size_t changed = 0, line = 0;
    for (size_t at = 0; at < shmwin_locks_bytes(RANKS); at += SHMWIN_LINE)
        if (memcmp(before + at, after + at, SHMWIN_LINE) != 0) {
            changed++;
            line = at / SHMWIN_LINE;
        }
    assert_int_equal(changed, 1);
    return line;
}

// The locks lie on read-only pages, where even a write that is undone would fault.
static void readers_write_only_their_own_line_once_writers_are_gone(void **state)
{
    (void)state;
    static char before[STATE_BYTES];
    size_t half = shmwin_round_up(STATE_BYTES, (size_t)getpagesize());
    char *pages = shared_alloc(2 * half);
    char *shared = pages + half - (RANKS + 1) * sizeof(struct shmwin_lock);
    struct shmwin_locks locks = view(shared, 0);
    pass_through(&locks, EXCLUSIVE, TARGET);
    pass_through(&locks, ALL, TARGET);
    for (int i = 0; i < STREAK; i++)
        pass_through(&locks, SHARED, TARGET);

    assert_int_equal(mprotect(pages, half, PROT_READ), 0);
    memcpy(before, shared, shmwin_locks_bytes(RANKS));
    for (enum mode mode = SHARED; mode <= ALL; mode += ALL - SHARED) {
        bool taken[STATE_BYTES / SHMWIN_LINE] = {0};
        for (int member = 0; member < RANKS; member++) {
            locks = view(shared, member);
            enum shmwin_hold hold = enter(&locks, mode, TARGET);
            size_t line = only_changed_line(before, shared);
            assert_false(taken[line]);
            taken[line] = true;
            leave(&locks, mode, TARGET, hold);
        }
    }
    shared_free(pages, 2 * half);
}

static void a_repeated_exclusive_lock_scans_no_marks(void **state)
{
    (void)state;
    size_t half = shmwin_round_up(STATE_BYTES, (size_t)getpagesize());
    char *pages = shared_alloc(2 * half);
    // The second half starts with the marks of rank 1, and this is rank 0.
    char *shared = pages + half - SHMWIN_LINE - (RANKS + 1) * sizeof(struct shmwin_lock);
    struct shmwin_locks locks = view(shared, RANKS - 1);
    pass_through(&locks, EXCLUSIVE, TARGET);
    assert_int_equal(mprotect(pages + half, half, PROT_NONE), 0);
    pass_through(&locks, EXCLUSIVE, TARGET);
    pass_through(&locks, SHARED, TARGET);
    pass_through(&locks, EXCLUSIVE, TARGET);
    shared_free(pages, 2 * half);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(writers_are_alone),
        BOTH_WAYS(a_conflicting_lock_waits_for_the_holder),
        BOTH_WAYS(locks_that_do_not_conflict_are_held_together),
        BOTH_WAYS(a_stream_of_holders_starves_nobody),
        BOTH_WAYS(nobody_deadlocks_behind_a_waiter),
        cmocka_unit_test(readers_write_only_their_own_line_once_writers_are_gone),
        cmocka_unit_test(a_repeated_exclusive_lock_scans_no_marks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
