// Calls that break the standard's rules, and that Open MPI lets pass. They give the data that the
// program meant. The cases whose success on Open MPI depends on its trees run on two ranks only.
#include "tests/collectives/served.h"
#include "tests/collectives/values.h"
#include "tests/core/support/random.h"
#include "tests/mpi/support/capture.h"

#include <string.h>
#include <unistd.h>

enum { BROADCAST, REDUCTION, SUM_FOR_ALL, KINDS, WORD = 777, LONG = 8000 };

static long input[LONG], output[2 * LONG];

static void check_sums(int count, long first)
{
    long ranks = world.size;
    check_values(output, count, first * ranks + ranks * (ranks - 1) / 2, ranks);
}

static void call(int kind, int count, int root, long first, MPI_Comm comm)
{
    fill(input, count, first + world.rank);
    fill(output, count, world.rank == root && kind == BROADCAST ? first : -LONG);
    if (kind == BROADCAST)
        MPI_Bcast(output, count, MPI_LONG, root, comm);
    else if (kind == REDUCTION)
        MPI_Reduce(input, output, count, MPI_LONG, MPI_SUM, root, comm);
    else
        MPI_Allreduce(input, output, count, MPI_LONG, MPI_SUM, comm);
    if (kind == BROADCAST)
        check_values(output, count, first, 1);
    else if (kind == SUM_FOR_ALL || world.rank == root)
        check_sums(count, first);
}

// The root for which rank 0 only sends.
static int root_after_rank_0(int kind)
{
    return kind == BROADCAST ? 0 : world.size - 1;
}

static void short_call(int kind, MPI_Comm comm)
{
    call(kind, 1, root_after_rank_0(kind), WORD + kind, comm);
}

static void check_still_served(MPI_Comm comm)
{
    unsigned long long before = served_calls();
    short_call(SUM_FOR_ALL, comm);
    short_call(BROADCAST, comm);
    CHECK_EQUAL(served_calls() - before, 2);
}

// Rank 0 only sends in the first call of each pair, and makes it before the others do.
static void calls_of_unlike_kinds_may_cross(void)
{
    MPI_Comm comm = served_communicator("exact");
    for (int early = BROADCAST; early <= REDUCTION; early++) {
        for (int other = 0; other < KINDS; other++) {
            check_detail("kinds %d and %d", early, other);
            short_call(world.rank == 0 ? early : other, comm);
            short_call(world.rank == 0 ? other : early, comm);
        }
    }
    check_still_served(comm);
    MPI_Comm_free(&comm);
}

static void a_broadcast_that_nobody_answers_disturbs_no_other_call(void)
{
    MPI_Comm comm = served_communicator("exact");
    if (world.rank == 0)
        short_call(BROADCAST, comm);
    short_call(SUM_FOR_ALL, comm);
    call(BROADCAST, LONG, 1, WORD, comm);
    MPI_Comm_free(&comm);
}

// Each rank sends its own data first, and then takes that of the others.
static void broadcasts_of_different_roots_may_cross(void)
{
    MPI_Comm comm = served_communicator("exact");
    unsigned long long before = served_calls();
    for (int count = 1; count < 500; count *= 20)
        for (int i = 0; i < world.size; i++) {
            int root = (world.rank + i) % world.size;
            call(BROADCAST, count, root, WORD * root + count, comm);
        }
    CHECK_EQUAL(served_calls() - before, 3 * world.size);
    MPI_Comm_free(&comm);
}

static void reductions_to_different_roots_may_cross(void)
{
    MPI_Comm comm = served_communicator("exact");
    for (int root = 1 - world.rank, i = 0; i < 2; i++, root = 1 - root)
        call(REDUCTION, 3, root, WORD + root, comm);
    call(REDUCTION, LONG, 0, WORD, comm);
    MPI_Comm_free(&comm);
}

// The others wait in another call until rank 0 has made all of its own, which overfill a mailbox.
static void a_sender_may_run_ahead_without_limit(void)
{
    static const struct {
        int count, calls;
    } runs[] = {{1, 5000}, {250, 1000}};
    for (int kind = BROADCAST; kind <= (world.size == 2 ? REDUCTION : BROADCAST); kind++)
        for (int i = 0; i < COUNT_OF(runs); i++) {
            MPI_Comm comm = served_communicator("exact");
            check_detail("kind %d, run %d", kind, i);
            if (world.rank != 0)
                MPI_Barrier(comm);
            for (int turn = 0; turn < runs[i].calls; turn++)
                call(kind, runs[i].count, root_after_rank_0(kind), turn, comm);
            if (world.rank == 0)
                MPI_Barrier(comm);
            MPI_Barrier(comm);
            check_still_served(comm);
            MPI_Comm_free(&comm);
        }
}

// The last rank comes long after the others have given up, in the middle of the broadcast.
static void a_late_rank_leaves_a_long_call_to_open_mpi(void)
{
    enum { WORDS = 200000 };
    static long data[WORDS];
    MPI_Comm comm = served_communicator("exact");
    for (int kind = BROADCAST; kind <= REDUCTION; kind++) {
        fill(data, WORDS, kind == REDUCTION || world.rank == 0 ? world.rank : -WORDS);
        MPI_Barrier(comm);
        if (world.rank == world.size - 1)
            usleep(1000 * 1000);
        CHECK_SERVED_CALLS(0, kind == BROADCAST ? MPI_Bcast(data, WORDS, MPI_LONG, 0, comm)
                                                : MPI_Reduce(world.rank ? data : MPI_IN_PLACE, data,
                                                             WORDS, MPI_LONG, MPI_MAX, 0, comm));
        if (kind == BROADCAST || world.rank == 0)
            check_values(data, WORDS, kind == BROADCAST ? 0 : world.size - 1, 1);
    }
    MPI_Barrier(comm);
    check_still_served(comm);
    MPI_Comm_free(&comm);
}

// This call is valid. Open MPI would split it by each rank's own count.
static void a_late_rank_gets_a_broadcast_of_another_type(void)
{
    enum { WORDS = 200001 };
    static long data[WORDS];
    MPI_Datatype whole;
    MPI_Comm comm = served_communicator("exact");
    MPI_Type_contiguous(WORDS, MPI_LONG, &whole);
    MPI_Type_commit(&whole);
    fill(data, WORDS, world.rank == 0 ? 0 : -WORDS);
    MPI_Barrier(comm);
    if (world.rank == world.size - 1)
        usleep(1000 * 1000);
    CHECK_SERVED_CALLS(
        0, MPI_Bcast(data, world.rank ? WORDS : 1, world.rank ? MPI_LONG : whole, 0, comm));
    check_values(data, WORDS, 0, 1);
    MPI_Type_free(&whole);
    MPI_Comm_free(&comm);
}

static void a_call_may_cross_the_first_window(void)
{
    for (int kind = BROADCAST; kind <= REDUCTION; kind++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        check_detail("kind %d", kind);
        if (world.rank == 0)
            short_call(kind, comm);
        served_open_window(comm, "shmwin_collectives=exact", "none");
        if (world.rank != 0)
            short_call(kind, comm);
        for (int turn = 0; turn < 3; turn++)
            call(kind, LONG, root_after_rank_0(kind), turn, comm);
        MPI_Comm_free(&comm);
    }
}

// One rank names a type whose maximum is Open MPI's, or one that is served but is not the others'.
// The call is in place, so whatever shmwin began must have left the input alone.
static void ranks_may_name_unlike_types(void)
{
    const MPI_Datatype odd_types[] = {MPI_UNSIGNED_LONG, MPI_UINT64_T};
    for (int turn = 0; turn < 16; turn++) {
        MPI_Comm comm = served_communicator("exact");
        int count = turn & 1 ? LONG : 3, odd = turn & 2 ? world.size - 1 : 0;
        MPI_Datatype type = world.rank == odd ? odd_types[turn >> 2 & 1] : MPI_LONG;
        MPI_Op op = turn & 4 ? MPI_SUM : MPI_MAX;
        bool to_all = turn & 8, has_result = to_all || world.rank == 0;
        check_detail("turn %d", turn);
        fill(output, count, world.rank);
        CHECK_SERVED_CALLS(0, to_all ? MPI_Allreduce(MPI_IN_PLACE, output, count, type, op, comm)
                                     : MPI_Reduce(has_result ? MPI_IN_PLACE : output, output, count,
                                                  type, op, 0, comm));
        if (has_result && op == MPI_SUM)
            check_sums(count, 0);
        else if (has_result)
            check_values(output, count, world.size - 1, 1);
        for (int kind = 0; kind < KINDS; kind++)
            call(kind, count, 0, turn, comm);
        MPI_Comm_free(&comm);
    }
}

static void a_root_may_pass_a_larger_count(void)
{
    static const int counts[][2] = {{4, 3}, {600, 500}, {LONG, LONG - 1}};
    MPI_Comm comm = served_communicator("exact");
    for (int i = 0; i < COUNT_OF(counts); i++) {
        fill(input, LONG, i + world.rank);
        CHECK_SERVED_CALLS(
            0, MPI_Reduce(input, output, counts[i][world.rank], MPI_LONG, MPI_SUM, 0, comm));
        if (world.rank == 0)
            check_sums(counts[i][1], i);
    }
    check_still_served(comm);
    MPI_Comm_free(&comm);
}

// Rank 1 leaves a gap after each block.
static void ranks_may_gather_into_unlike_blocks(void)
{
    MPI_Comm comm = served_communicator("exact");
    long own = WORD + world.rank, all[4] = {-1, -1, -1, -1};
    const long expected[2][4] = {{WORD, WORD + 1, -1, -1}, {WORD, -1, WORD + 1, -1}};
    capture_begin();
    CHECK_SERVED_CALLS(0, MPI_Allgather(&own, 1, MPI_LONG, all, 1 + world.rank, MPI_LONG, comm));
    int has_said = strstr(capture_end(), "has passed another count, type or op") != NULL;
    CHECK_BYTES(all, expected[world.rank], sizeof all);
    MPI_Allreduce(MPI_IN_PLACE, &has_said, 1, MPI_INT, MPI_LOR, comm);
    CHECK(has_said);
    MPI_Comm_free(&comm);
}

// With `all`, the other rank has left when the root finds out.
static void unequal_counts_are_an_error_with_all(void)
{
    MPI_Comm comm = served_communicator("all");
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    capture_begin();
    int status = MPI_Reduce(input, output, 4 - world.rank, MPI_LONG, MPI_SUM, 0, comm);
    const char *said = capture_end();
    CHECK_CLASS(status, world.rank ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
    CHECK_THAT(world.rank || strstr(said, "rank 1 has passed another count"), "it said: %s", said);
    MPI_Comm_free(&comm);
}

// With little patience, calls go to Open MPI and come back at random moments.
static void a_call_is_served_on_all_ranks_or_on_none(void)
{
    MPI_Comm comm = served_communicator("exact");
    struct rng same = {4}, own = {(uint64_t)world.rank + 40};
    unsigned long long before = served_calls();
    for (int turn = 0; turn < 4000 / world.size; turn++) {
        int kind = (int)rng_below(&same, 20) / 9, count = 1 + (int)rng_below(&same, LONG);
        check_detail("turn %d", turn);
        if (rng_below(&own, 40) == 0)
            usleep(200);
        call(kind, count, turn / 50 % world.size, turn, comm);
    }
    long served = (long)(served_calls() - before), extremes[] = {served, -served};
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    CHECK_EQUAL(extremes[0], -extremes[1]);
    CHECK_THAT(served > 0 && served < 4000 / world.size, "%ld calls were served", served);
    MPI_Comm_free(&comm);
}

// usage: slips [MICROSECONDS]
int main(int argc, char **argv)
{
    CHECK(setenv("OMPI_MCA_osc_shmwin_patience", argc > 1 ? argv[1] : "10000", true) == 0);
    served_start(MPI_THREAD_SINGLE);
    if (argc > 1) {
        RUN(a_call_is_served_on_all_ranks_or_on_none);
        return served_finish();
    }
    RUN(a_broadcast_that_nobody_answers_disturbs_no_other_call);
    RUN(broadcasts_of_different_roots_may_cross);
    RUN(a_sender_may_run_ahead_without_limit);
    RUN(a_late_rank_leaves_a_long_call_to_open_mpi);
    RUN(a_late_rank_gets_a_broadcast_of_another_type);
    RUN(ranks_may_name_unlike_types);
    if (world.size == 2) {
        RUN(a_call_may_cross_the_first_window);
        RUN(calls_of_unlike_kinds_may_cross);
        RUN(reductions_to_different_roots_may_cross);
        RUN(a_root_may_pass_a_larger_count);
        RUN(ranks_may_gather_into_unlike_blocks);
        RUN(unequal_counts_are_an_error_with_all);
    }
    return served_finish();
}
