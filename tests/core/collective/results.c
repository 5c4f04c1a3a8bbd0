// The collectives on trees that this machine does not have. The ranks are threads, so that
// ThreadSanitizer checks the memory orders.
#include "tests/core/support/support.h"

#include "shmem/collective/allgather.h"
#include "shmem/collective/broadcast.h"
#include "shmem/collective/reduction.h"
#include "tests/core/collective/machine.h"

#include <pthread.h>
#include <string.h>

enum { MOST_RANKS = 19, MOST = 12000, TURNS = 150, SUMMED = 7000 };

static struct member {
    struct shmwin_team team;
    struct rng rng; // the same on all ranks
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

static void broadcast(struct member *self, size_t count, int root, uint64_t first)
{
    struct shmwin_buffer buffer = buffer_of(self->output, count);
    fill(self->output, count, self->team.rank == root ? first : 0);
    self->mistakes += !shmwin_broadcast(&self->team, &buffer, root);
    expect(self, count, first, 1);
}

static void sum(struct member *self, size_t count, int root, uint64_t first)
{
    uint64_t *input = first & 1 ? self->output : self->input, ranks = (uint64_t)self->team.ranks;
    fill(input, count, first + (uint64_t)self->team.rank);
    shmwin_reduce(&self->team, &(struct shmwin_reduction){(char *)input, (char *)self->output,
                                                          count * sizeof *input, SHMWIN_SUM,
                                                          SHMWIN_U64, root, first & 2});
    if (root == SHMWIN_EVERY_RANK || root == self->team.rank)
        expect(self, count, first * ranks + ranks * (ranks - 1) / 2, ranks);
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
            broadcast(self, count, root, first);
        else if (call <= 2)
            sum(self, count, call == 1 ? root : SHMWIN_EVERY_RANK, first);
        else if (call == 3)
            gather(self, shmwin_max(count / ranks, 1), first);
        else
            shmwin_team_meet(&self->team);
    }
    return NULL;
}

static void run(struct machine machine, void *(*body)(void *))
{
    struct shmwin_locality localities[MOST_RANKS];
    pthread_t threads[MOST_RANKS];
    void *shared = shared_alloc(shmwin_team_bytes(machine.ranks));
    bind_ranks(machine, localities);
    shmwin_wait_expect_crowd();
    for (int rank = 0; rank < machine.ranks; rank++) {
        struct member *member = &members[rank];
        member->rng = (struct rng){(uint64_t)machine.ranks};
        assert_int_equal(shmwin_team_init(&member->team, shared, localities, machine.ranks, rank),
                         0);
    }
    for (int rank = 0; rank < machine.ranks; rank++)
        assert_int_equal(pthread_create(&threads[rank], NULL, body, &members[rank]), 0);
    for (int rank = 0; rank < machine.ranks; rank++) {
        assert_int_equal(pthread_join(threads[rank], NULL), 0);
        assert_int_equal(members[rank].mistakes, 0);
        shmwin_team_free(&members[rank].team);
    }
    shared_free(shared, shmwin_team_bytes(machine.ranks));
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
                                                 SHMWIN_EVERY_RANK, true});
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
    for (uint64_t turn = 1; turn < UINT64_C(5) * SHMWIN_SLOTS; turn++)
        broadcast(argument, turn % 64 ? 1 : 900, 1, turn);
    return NULL;
}

static void a_root_does_not_overrun_its_readers(void **state)
{
    (void)state;
    run((struct machine){5, 2, 2, 2}, broadcast_often);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_right_on_every_tree),
        cmocka_unit_test(a_kept_order_does_not_depend_on_binding),
        cmocka_unit_test(a_root_does_not_overrun_its_readers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
