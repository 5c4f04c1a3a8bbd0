// One-element updates against bulk updates of the same memory.
#include "tests/core/sync/crew.h"

#include <unistd.h>

#include "shmem/atomic/single.h"
#include "shmem/atomic/word.h"

enum { RANKS = 3, MEMBERS = 5, STATE_BYTES = 4096, ROUNDS = 20000 };
enum { WORDS = 32, DATA_BYTES = 2 * SHMWIN_GRANULE };
enum { HANDOVERS = SHMWIN_HANDOVERS_TO_OPEN };

struct scene {
    alignas(SHMWIN_LINE) char state[STATE_BYTES];
    char data[DATA_BYTES];
    size_t misalignment;
    _Atomic uint64_t added[WORDS];
    _Atomic int stage;
};

// Some members share a rank, as its threads do.
static struct shmwin_stripes view(struct scene *scene, int member)
{
    struct shmwin_stripes stripes;
    assert_true(shmwin_stripes_bytes(RANKS, DATA_BYTES) <= STATE_BYTES);
    shmwin_stripes_init(&stripes, scene->state, RANKS, DATA_BYTES, member % RANKS);
    return stripes;
}

static struct shmwin_update sum(struct scene *scene, struct shmwin_stripes *stripes)
{
    return (struct shmwin_update){SHMWIN_SUM, SHMWIN_U64, stripes, -(uintptr_t)scene->data};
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
    if (!shmwin_try_word(update->stripes, (uintptr_t)word + update->key_bias,
                         (struct shmwin_word_update){SHMWIN_ADD_INTEGER, sizeof one, one, 0}, word,
                         NULL))
        shmwin_update_one(update, word, &one, NULL);
}

static void add_one_by_swaps(const struct shmwin_update *update, void *word)
{
    for (uint64_t guess = 0, old;; guess = old) {
        uint64_t next = guess + 1;
        if (guess % 2)
            shmwin_update_word(update->stripes, (uintptr_t)word + update->key_bias,
                               (struct shmwin_word_update){SHMWIN_COMPARE, sizeof old, next, guess},
                               word, &old);
        else
            shmwin_swap_one(update, word, &guess, &next, &old);
        if (old == guess)
            return;
    }
}

static bool is_open(struct scene *scene)
{
    struct shmwin_stripes stripes = view(scene, 0);
    return shmwin_stripe_peek(&stripes.table[shmwin_stripes_index(&stripes, 0)]) ==
           SHMWIN_STRIPE_OPEN;
}

// Adds to the word with this index `count` times, as each of the first `ranks` ranks in turn.
static void add_in_turns(struct scene *scene, size_t index, int ranks, int count)
{
    for (int i = 0; i < count; i++) {
        struct shmwin_stripes stripes = view(scene, i % ranks);
        struct shmwin_update update = sum(scene, &stripes);
        add_one(&update, word_at(scene, index));
    }
}

// Bulk updates are rare enough for the stripes to open again between them.
static void add_at_random(int rank, int size, void *context)
{
    struct scene *scene = context;
    struct shmwin_stripes stripes = view(scene, rank);
    struct shmwin_update update = sum(scene, &stripes);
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
        // Ranks that share a core would otherwise seldom hand a stripe over.
        if (rng_below(&rng, 400) == 0) {
            add_in_turns(scene, 0, RANKS, HANDOVERS);
            added[0] += HANDOVERS;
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
    struct shmwin_stripes stripes = view(scene, RANKS - 1 - rank);
    struct shmwin_update update = sum(scene, &stripes);
    if (rank == 0) {
        add_in_turns(scene, 2, RANKS, HANDOVERS);
        assert_true(shmwin_stripes_visit(&stripes, shmwin_stripes_index(&stripes, 0)));
        expect_no_update_for_a_while(scene);
        shmwin_stripes_leave(&stripes);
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
    struct shmwin_stripes stripes = view(scene, rank);
    struct shmwin_update update = sum(scene, &stripes);
    if (rank == 0) {
        struct shmwin_stripe *stripe = shmwin_stripes_own(&stripes, 0);
        expect_no_update_for_a_while(scene);
        shmwin_stripes_release(&stripes, stripe);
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

static void a_stripe_is_open_only_while_ranks_take_turns(void **state)
{
    (void)state;
    struct scene *scene = shared_alloc(sizeof *scene);
    add_in_turns(scene, 0, 1, 10 * HANDOVERS);
    assert_false(is_open(scene));
    add_in_turns(scene, 0, 2, HANDOVERS);
    assert_true(is_open(scene));
    add_in_turns(scene, 0, 1, UINT16_MAX + 1);
    assert_false(is_open(scene));
    assert_int_equal(value_at(scene, 0), 11 * HANDOVERS + UINT16_MAX + 1);
    shared_free(scene, sizeof *scene);
}

static void a_rank_makes_one_visit_at_a_time(void **state)
{
    (void)state;
    struct scene *scene = shared_alloc(sizeof *scene);
    struct shmwin_stripes stripes = view(scene, 0);
    uint32_t index = shmwin_stripes_index(&stripes, 0);
    assert_false(shmwin_stripes_visit(&stripes, index));
    add_in_turns(scene, 0, 2, HANDOVERS);
    assert_true(shmwin_stripes_visit(&stripes, index));
    assert_false(shmwin_stripes_visit(&stripes, index));
    shmwin_stripes_leave(&stripes);
    assert_true(shmwin_stripes_visit(&stripes, index));
    shared_free(scene, sizeof *scene);
}

// The distinct stripes among `count` keys that are `step` apart.
static size_t count_stripes_hit(int ranks, size_t window_bytes, uintptr_t step, size_t count)
{
    static struct shmwin_visitor shared[256];
    struct shmwin_stripes stripes;
    bool hit[SHMWIN_MOST_STRIPES] = {0};
    size_t distinct = 0;
    shmwin_stripes_init(&stripes, shared, ranks, window_bytes, 0);
    for (size_t i = 0; i < count; i++) {
        distinct += !hit[shmwin_stripes_index(&stripes, i * step)];
        hit[shmwin_stripes_index(&stripes, i * step)] = true;
    }
    return distinct;
}

static void ranks_and_granules_seldom_share_a_stripe(void **state)
{
    (void)state;
    for (size_t count = 2; count <= 256; count++) {
        size_t most = count * 9 / 10 + 1;
        assert_true(count_stripes_hit((int)count, 64 * count, shmwin_stripes_bias(1), count) >=
                    most);
        assert_true(count_stripes_hit(2, count * SHMWIN_GRANULE, SHMWIN_GRANULE, count) >= most);
    }
    for (size_t piece = 1 << 20; piece <= (size_t)1 << 34; piece *= 2)
        assert_true(count_stripes_hit(64, 64 * piece, piece, 64) >= 58);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(no_update_is_lost),
        BOTH_WAYS(each_kind_waits_for_the_other),
        cmocka_unit_test(a_stripe_is_open_only_while_ranks_take_turns),
        cmocka_unit_test(a_rank_makes_one_visit_at_a_time),
        cmocka_unit_test(ranks_and_granules_seldom_share_a_stripe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
