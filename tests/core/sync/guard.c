// One-element updates against bulk updates of the same memory.
#include "tests/core/sync/crew.h"

#include <unistd.h>

#include "shmem/atomic/single.h"

enum { RANKS = 3, MEMBERS = 5, STATE_BYTES = 4096, ROUNDS = 20000 };
enum { WORDS = 32, DATA_BYTES = 2 * SHMWIN_GRANULE };

struct scene {
    alignas(SHMWIN_LINE) char state[STATE_BYTES];
    char data[DATA_BYTES];
    size_t misalignment;
    _Atomic uint64_t added[WORDS];
    _Atomic int stage;
};

// Some members share a rank, as its threads do.
static struct shmwin_guard view(struct scene *scene, int member)
{
    struct shmwin_guard guard;
    assert_true(shmwin_guard_bytes(RANKS, DATA_BYTES) <= STATE_BYTES);
    shmwin_guard_init(&guard, scene->state, RANKS, DATA_BYTES, member % RANKS);
    return guard;
}

static struct shmwin_update sum(struct scene *scene, struct shmwin_guard *guard)
{
    return (struct shmwin_update){SHMWIN_SUM, SHMWIN_U64, guard, -(uintptr_t)scene->data};
}

// The words lie on both sides of a granule's end.
static char *word_at(struct scene *scene, size_t index)
{
    return scene->data + SHMWIN_GRANULE - scene->misalignment +
           (index - WORDS / 2) * sizeof(uint64_t);
}

static uint64_t value_at(struct scene *scene, size_t index)
{
    uint64_t value;
    memcpy(&value, word_at(scene, index), sizeof value);
    return value;
}

static void add_one(const struct shmwin_update *update, void *word)
{
    const uint64_t one = 1;
    if (!shmwin_try_update_one(update, sizeof one, word, &one, NULL))
        shmwin_update_one(update, word, &one, NULL);
}

static void add_one_by_swaps(const struct shmwin_update *update, void *word)
{
    for (uint64_t guess = 0, old;; guess = old) {
        uint64_t next = guess + 1;
        if (!shmwin_try_swap_one(update->guard, update->key_bias, sizeof old, word, &guess, &next,
                                 &old))
            shmwin_swap_one(update, word, &guess, &next, &old);
        if (old == guess)
            return;
    }
}

// Bulk updates are rare enough for the stripes to open again between them.
static void add_at_random(int rank, int size, void *context)
{
    struct scene *scene = context;
    struct shmwin_guard guard = view(scene, rank);
    struct shmwin_update update = sum(scene, &guard);
    struct rng rng = {(uint64_t)rank};
    uint64_t ones[WORDS], added[WORDS] = {0}, bulks = 0;
    for (size_t i = 0; i < WORDS; i++)
        ones[i] = 1;
    scene->stage++;
    AWAIT(scene->stage == size);
    for (int round = 0; round < ROUNDS; round++) {
        if (rng_below(&rng, 200) == 0) {
            shmwin_update_run(&update, word_at(scene, 0), ones, NULL, WORDS);
            bulks++;
        }
        size_t index = rng_below(&rng, WORDS);
        (round % 4 ? add_one : add_one_by_swaps)(&update, word_at(scene, index));
        added[index]++;
    }
    for (size_t i = 0; i < WORDS; i++)
        scene->added[i] += added[i] + bulks;
}

static void no_update_is_lost(void **state)
{
    for (size_t misalignment = 0; misalignment <= 3; misalignment += 3) {
        struct scene *scene = shared_alloc(sizeof *scene);
        scene->misalignment = misalignment;
        crew_run(state, MEMBERS, add_at_random, scene);
        for (size_t i = 0; i < WORDS; i++)
            assert_int_equal(value_at(scene, i), scene->added[i]);
        shared_free(scene, sizeof *scene);
    }
}

static void expect_no_update_for_a_while(struct scene *scene)
{
    scene->stage = 1;
    AWAIT(scene->stage == 2);
    usleep(20000);
    assert_int_equal(value_at(scene, 0), 0);
}

static void bulk_meets_visitor(int rank, int size, void *context)
{
    (void)size;
    struct scene *scene = context;
    struct shmwin_guard guard = view(scene, RANKS - 1 - rank);
    struct shmwin_update update = sum(scene, &guard);
    if (rank == 0) {
        assert_true(shmwin_guard_visit(&guard, shmwin_guard_index(&guard, 0)));
        expect_no_update_for_a_while(scene);
        shmwin_guard_leave(&guard);
        return;
    }
    AWAIT(scene->stage == 1);
    scene->stage = 2;
    shmwin_update_run(&update, word_at(scene, 0), (uint64_t[]){1, 1}, NULL, 2);
}

static void single_meets_owner(int rank, int size, void *context)
{
    (void)size;
    struct scene *scene = context;
    struct shmwin_guard guard = view(scene, rank);
    struct shmwin_update update = sum(scene, &guard);
    if (rank == 0) {
        struct shmwin_stripe *stripe = shmwin_guard_own(&guard, 0);
        expect_no_update_for_a_while(scene);
        shmwin_guard_release(&guard, stripe);
        return;
    }
    AWAIT(scene->stage == 1);
    add_one(&update, word_at(scene, WORDS - 1)); // in the next granule, so it need not wait
    scene->stage = 2;
    add_one(&update, word_at(scene, 0));
}

static void each_kind_waits_for_the_other(void **state)
{
    team_body *bodies[] = {bulk_meets_visitor, single_meets_owner};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(bodies); i++) {
        struct scene *scene = shared_alloc(sizeof *scene);
        crew_run(state, 2, bodies[i], scene);
        assert_int_equal(value_at(scene, 0), 1);
        shared_free(scene, sizeof *scene);
    }
}

static void a_stripe_reopens_after_a_run_of_single_updates(void **state)
{
    (void)state;
    struct scene *scene = shared_alloc(sizeof *scene);
    struct shmwin_guard guard = view(scene, 0);
    struct shmwin_update update = sum(scene, &guard);
    uint32_t index = shmwin_guard_index(&guard, 0);
    shmwin_guard_release(&guard, shmwin_guard_own(&guard, 0));
    for (int i = 0; i < SHMWIN_STRIPE_CLOSED / SHMWIN_STRIPE_CREDIT; i++) {
        assert_false(shmwin_guard_visit(&guard, index));
        add_one(&update, word_at(scene, 0));
    }
    assert_true(shmwin_guard_visit(&guard, index));
    assert_false(shmwin_guard_visit(&guard, index)); // as for a second thread of the rank
    shared_free(scene, sizeof *scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(no_update_is_lost),
        BOTH_WAYS(each_kind_waits_for_the_other),
        cmocka_unit_test(a_stripe_reopens_after_a_run_of_single_updates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
