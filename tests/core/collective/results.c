// The collectives on trees that this machine does not have. The ranks are threads, so that
// ThreadSanitizer checks the memory orders.
#include "tests/core/support/support.h"

#include "shmem/collective/allgather.h"
#include "shmem/collective/broadcast.h"
#include "shmem/collective/reduction.h"
#include "shmem/collective/roll_call.h"
#include "tests/core/collective/machine.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { MOST_RANKS = 19, MOST = 36000, TURNS = 150, SUMMED = 7000 };

#define ENDLESS_NS UINT64_C(1000000000000)

static struct member {
    struct shmwin_team team;
    struct shmwin_broadcasts broadcasts;
    struct shmwin_roll_call roll_call;
    bool outcomes[10 * TURNS]; // whether each call took place
    struct rng rng;            // the same on all ranks
    int mistakes;
    uint64_t input[MOST], output[MOST];
    double sums[SUMMED];
} members[MOST_RANKS];

static void fill(uint64_t *values, size_t count, uint64_t first)
{
    for (size_t i = 0; i < count; i++)
        values[i] = first + i;
}

static void expect(struct member *self, size_t count, uint64_t first, uint64_t step)
{
    for (size_t i = 0; i < count; i++)
        self->mistakes += self->output[i] != first + step * i;
}

static struct shmwin_buffer buffer_of(const uint64_t *values, size_t count)
{
    return (struct shmwin_buffer){.address = (uintptr_t)values, .bytes = count * sizeof *values};
}

static bool broadcast(struct member *self, size_t count, int root, uint64_t first)
{
    struct shmwin_buffer buffer = buffer_of(self->output, count);
    fill(self->output, count, self->team.rank == root ? first : 0);
    if (shmwin_broadcast(&self->broadcasts, &buffer, root) != SHMWIN_DELIVERED)
        return false;
    expect(self, count, first, 1);
    return true;
}

static bool sum(struct member *self, size_t count, int root, uint64_t first)
{
    uint64_t *input = first & 1 ? self->output : self->input, ranks = (uint64_t)self->team.ranks;
    bool calls_roll = root != SHMWIN_EVERY_RANK && !(first & 8);
    fill(input, count, first + (uint64_t)self->team.rank);
    if (!shmwin_reduce(&self->team,
                       &(struct shmwin_reduction){
                           (char *)input, (char *)self->output, count * sizeof *input, SHMWIN_SUM,
                           SHMWIN_U64, root, first & 2, calls_roll ? &self->roll_call : NULL}))
        return false;
    if (root == SHMWIN_EVERY_RANK || root == self->team.rank)
        expect(self, count, first * ranks + ranks * (ranks - 1) / 2, ranks);
    return true;
}

static void gather(struct member *self, size_t count, uint64_t first)
{
    struct shmwin_buffer input = buffer_of(self->input, count);
    fill(self->input, count, first + (uint64_t)self->team.rank * count);
    shmwin_allgather(&self->team, &(struct shmwin_gathering){&input, buffer_of(self->output, count),
                                                             (ptrdiff_t)input.bytes});
    expect(self, count * (size_t)self->team.ranks, first, 1);
}

static void *take_random_turns(void *argument)
{
    struct member *self = argument;
    size_t ranks = (size_t)self->team.ranks;
    for (int turn = 0; turn < TURNS; turn++) {
        size_t count = 1 + rng_below(&self->rng, turn % 3 ? 12 : MOST);
        size_t call = rng_below(&self->rng, 5);
        int root = (int)rng_below(&self->rng, ranks);
        uint64_t first = rng_next(&self->rng);
        if (call == 0)
            self->mistakes += !broadcast(self, count, root, first);
        else if (call <= 2)
            self->mistakes += !sum(self, count, call == 1 ? root : SHMWIN_EVERY_RANK, first);
        else if (call == 3)
            gather(self, shmwin_max(count / ranks, 1), first);
        else
            shmwin_team_meet(&self->team);
    }
    return NULL;
}

static void join(struct member *member, void *shared[3], const struct shmwin_locality *localities,
                 int ranks, uint64_t patience_ns)
{
    int rank = (int)(member - members);
    member->rng = (struct rng){(uint64_t)ranks};
    assert_int_equal(shmwin_team_init(&member->team, shared[0], localities, ranks, rank), 0);
    assert_int_equal(
        shmwin_broadcasts_init(&member->broadcasts, shared[1], ranks, rank, patience_ns), 0);
    assert_int_equal(shmwin_roll_call_init(&member->roll_call, shared[2], ranks, rank, patience_ns),
                     0);
}

static void run_with(struct machine machine, void *(*body)(void *), uint64_t patience_ns)
{
    struct shmwin_locality localities[MOST_RANKS];
    pthread_t threads[MOST_RANKS];
    int ranks = machine.ranks;
    size_t bytes[] = {shmwin_team_bytes(ranks), shmwin_broadcasts_bytes(ranks),
                      shmwin_roll_call_bytes(ranks)};
    void *shared[] = {shared_alloc(bytes[0]), shared_alloc(bytes[1]), shared_alloc(bytes[2])};
    bind_ranks(machine, localities);
    shmwin_wait_expect_crowd();
    for (int rank = 0; rank < ranks; rank++)
        join(&members[rank], shared, localities, ranks, patience_ns);
    for (int rank = 0; rank < ranks; rank++)
        assert_int_equal(pthread_create(&threads[rank], NULL, body, &members[rank]), 0);
    for (int rank = 0; rank < ranks; rank++) {
        assert_int_equal(pthread_join(threads[rank], NULL), 0);
        assert_int_equal(members[rank].mistakes, 0);
        shmwin_team_free(&members[rank].team);
        shmwin_broadcasts_free(&members[rank].broadcasts);
        shmwin_roll_call_free(&members[rank].roll_call);
    }
    for (size_t i = 0; i < SHMWIN_COUNT_OF(shared); i++)
        shared_free(shared[i], bytes[i]);
}

static void run(struct machine machine, void *(*body)(void *))
{
    run_with(machine, body, ENDLESS_NS);
}

static void results_are_right_on_every_tree(void **state)
{
    (void)state;
    static const struct machine machines[] = {{2, 1, 1, 1}, {3, 2, 2, 2}, {4, 4, 4, 4},
                                              {7, 2, 4, 4}, {9, 9, 9, 9}, {19, 2, 4, 8}};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(machines); i++)
        run(machines[i], take_random_turns);
}

// The first hundred go through the tree, and the rest round the ring.
static void *sum_inexactly(void *argument)
{
    struct member *self = argument;
    struct rng own = {(uint64_t)self->team.rank};
    for (size_t i = 0; i < SUMMED; i++)
        self->sums[i] = 1.0 / (double)(1 + rng_below(&own, 1000));
    for (size_t at = 0, count = 100; at < SUMMED; at += count, count = SUMMED - at)
        shmwin_reduce(&self->team,
                      &(struct shmwin_reduction){(char *)&self->sums[at], (char *)&self->sums[at],
                                                 count * sizeof(double), SHMWIN_SUM, SHMWIN_F64,
                                                 SHMWIN_EVERY_RANK, true, NULL});
    return NULL;
}

static void a_kept_order_does_not_depend_on_binding(void **state)
{
    (void)state;
    static double first[SUMMED];
    run((struct machine){12, 12, 12, 12}, sum_inexactly);
    memcpy(first, members[0].sums, sizeof first);
    run((struct machine){12, 2, 4, 4}, sum_inexactly);
    for (int rank = 0; rank < 12; rank++)
        assert_memory_equal(members[rank].sums, first, sizeof first);
}

// The root fills its slots several times over, and has to wait for its slow readers.
static void *broadcast_often(void *argument)
{
    struct member *self = argument;
    for (uint64_t turn = 1; turn < UINT64_C(5) * SHMWIN_SLOTS; turn++)
        self->mistakes += !broadcast(self, turn % 64 ? 1 : 9000, 1, turn);
    return NULL;
}

static void a_root_does_not_overrun_its_readers(void **state)
{
    (void)state;
    run((struct machine){5, 2, 2, 2}, broadcast_often);
}

// A rank that is late now and then makes the others give up. The barriers let them recover.
static void *be_late_at_random(void *argument)
{
    struct member *self = argument;
    struct rng own = {(uint64_t)self->team.rank + 50};
    for (size_t turn = 0; turn < SHMWIN_COUNT_OF(self->outcomes); turn++) {
        int root = (int)(turn / 20 % (size_t)self->team.ranks);
        size_t count = 1 + rng_below(&self->rng, MOST);
        if (turn % 50 == 0)
            shmwin_team_meet(&self->team);
        if (rng_below(&own, 150) == 0)
            usleep(2000);
        self->outcomes[turn] = (turn % 4 ? broadcast : sum)(self, count, root, turn);
    }
    return NULL;
}

static void all_ranks_give_up_the_same_calls(void **state)
{
    (void)state;
    size_t done = 0, turns = SHMWIN_COUNT_OF(members[0].outcomes);
    run_with((struct machine){3, 2, 2, 2}, be_late_at_random, 100000);
    for (int rank = 1; rank < 3; rank++)
        assert_memory_equal(members[rank].outcomes, members[0].outcomes, turns);
    for (size_t turn = 0; turn < turns; turn++)
        done += members[0].outcomes[turn];
    assert_in_range(done, 1, turns - 1);
}

static struct {
    int rank;
    size_t count, others_count; // the first is 0 if that rank declines
} odd;

static void *sum_unlike_counts(void *argument)
{
    struct member *self = argument;
    size_t count = self->team.rank == odd.rank ? odd.count : odd.others_count;
    self->mistakes += !sum(self, 5, SHMWIN_EVERY_RANK, 0);
    fill(self->output, MOST, 9);
    if (count == 0)
        shmwin_team_decline(&self->team);
    // A rank that has declined goes straight on to a call like the one that the others are in.
    self->mistakes += shmwin_reduce(
        &self->team, &(struct shmwin_reduction){(char *)self->output, (char *)self->output,
                                                (count ? count : odd.others_count) * 8, SHMWIN_SUM,
                                                SHMWIN_U64, SHMWIN_EVERY_RANK, false, NULL});
    expect(self, MOST, 9, 1);
    return NULL;
}

static void unlike_calls_end_everywhere_and_change_nothing(void **state)
{
    (void)state;
    static const struct machine machines[] = {{2, 2, 2, 2}, {4, 4, 4, 4}, {19, 2, 4, 8}};
    static const size_t counts[][2] = {{0, 1},    {0, MOST},  {2, 1},
                                       {1, MOST}, {MOST, 40}, {MOST - 1, MOST}};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(machines); i++)
        for (size_t j = 0; j < 3 * SHMWIN_COUNT_OF(counts); j++) {
            odd.rank = (int)(j % 3) * (machines[i].ranks - 1) / 2;
            odd.count = counts[j / 3][0];
            odd.others_count = counts[j / 3][1];
            run(machines[i], sum_unlike_counts);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_right_on_every_tree),
        cmocka_unit_test(a_kept_order_does_not_depend_on_binding),
        cmocka_unit_test(a_root_does_not_overrun_its_readers),
        cmocka_unit_test(all_ranks_give_up_the_same_calls),
        cmocka_unit_test(unlike_calls_end_everywhere_and_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
