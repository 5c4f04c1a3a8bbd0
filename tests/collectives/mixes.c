// Served collectives in random turns with nonblocking ones, messages, RMA and plain stores.
#include "tests/collectives/served.h"
#include "tests/collectives/values.h"
#include "tests/core/support/random.h"

enum { MOST = 20000 };

static MPI_Comm comm;
static struct rng rng = {3}; // the same on all ranks
static long input[MOST], output[MOST];

// A collective and a message that stay open while other calls go by.
static struct {
    MPI_Request requests[3];
    long own, sum, sent[MOST], received[MOST];
    int count, turn;
} pending = {.requests = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL}};

static long sum_of_ranks(void)
{
    return (long)world.size * (world.size - 1) / 2;
}

static int draw_count(void)
{
    return 1 + (int)rng_below(&rng, rng_below(&rng, 8) ? 16 : MOST);
}

static int draw_root(void)
{
    return (int)rng_below(&rng, (size_t)world.size);
}

static void broadcast(int turn)
{
    int count = draw_count(), root = draw_root();
    fill(output, count, world.rank == root ? turn : -MOST);
    CHECK_SERVED_CALLS(world.size > 1, MPI_Bcast(output, count, MPI_LONG, root, comm));
    check_values(output, count, turn, 1);
}

static void sum(int turn)
{
    int count = draw_count(), root = draw_root();
    bool to_all = turn & 1;
    fill(input, count, turn + world.rank);
    bool is_served = to_all || count * (int)sizeof(long) >= LEAST_SERVED_REDUCE;
    CHECK_SERVED_CALLS(world.size > 1 && is_served,
                       to_all ? MPI_Allreduce(input, output, count, MPI_LONG, MPI_SUM, comm)
                              : MPI_Reduce(input, output, count, MPI_LONG, MPI_SUM, root, comm));
    if (to_all || root == world.rank)
        check_values(output, count, (long)turn * world.size + sum_of_ranks(), world.size);
}

static void gather(int turn)
{
    int count = (draw_count() - 1) / world.size / 3 + 1; // short enough to be served on two ranks
    fill(input, count, turn + (long)world.rank * count);
    CHECK_SERVED_CALLS(world.size > 1,
                       MPI_Allgather(input, count, MPI_LONG, output, count, MPI_LONG, comm));
    check_values(output, count * world.size, turn, 1);
}

static void finish_pending(void)
{
    MPI_Waitall(COUNT_OF(pending.requests), pending.requests, MPI_STATUSES_IGNORE);
    if (pending.count)
        CHECK_EQUAL(pending.sum, sum_of_ranks() + (long)pending.turn * world.size);
    check_values(pending.received, pending.count, pending.turn + world.previous, 1);
}

static void renew_pending(int turn)
{
    finish_pending();
    pending.turn = turn;
    pending.count = draw_count();
    pending.own = turn + world.rank;
    fill(pending.sent, pending.count, pending.own);
    MPI_Iallreduce(&pending.own, &pending.sum, 1, MPI_LONG, MPI_SUM, comm, &pending.requests[0]);
    MPI_Irecv(pending.received, MOST, MPI_LONG, world.previous, 0, comm, &pending.requests[1]);
    MPI_Isend(pending.sent, pending.count, MPI_LONG, world.next, 0, comm, &pending.requests[2]);
}

// The barrier alone must order a plain store before the neighbour's load.
static void exchange(int turn, MPI_Win win, long *cells)
{
    long value = turn;
    cells[2L * world.next] = turn;
    MPI_Put(&value, 1, MPI_LONG, 0, 2 * world.previous + 1, 1, MPI_LONG, win);
    MPI_Win_flush(0, win);
    CHECK_SERVED_CALLS(world.size > 1, MPI_Barrier(comm));
    check_values(&cells[2L * world.rank], 2, turn, 0);
    MPI_Barrier(comm);
}

static void random_turns(void)
{
    MPI_Win win;
    MPI_Aint bytes = world.rank ? 0 : (MPI_Aint)sizeof(long[2]) * world.size;
    long *cells;
    int unit;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Win_allocate_shared(bytes, sizeof(long), MPI_INFO_NULL, comm, &cells, &win);
    MPI_Win_shared_query(win, 0, &bytes, &unit, &cells);
    CHECK_SERVED(win);
    MPI_Win_lock_all(0, win);
    void (*const actions[])(int) = {broadcast, broadcast, sum, sum, gather, renew_pending};
    for (int turn = 0; turn < (world.size > 9 ? 100 : 2500); turn++) {
        size_t action = rng_below(&rng, SHMWIN_COUNT_OF(actions) + 1);
        check_detail("turn %d, action %zu", turn, action);
        if (action < SHMWIN_COUNT_OF(actions))
            actions[action](turn);
        else
            exchange(turn, win, cells);
    }
    finish_pending();
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Comm_free(&comm);
}

int main(void)
{
    served_start(MPI_THREAD_SINGLE);
    RUN(random_turns);
    return served_finish();
}
