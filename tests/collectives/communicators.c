// Which communicators are served and from when, what that takes, and how their waits behave.
#include "tests/collectives/served.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int count_shared_files(void)
{
    char line[512];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "memfd:shmwin") != NULL;
    fclose(maps);
    return count;
}

static void service_runs_from_the_first_window_to_the_end(void)
{
    MPI_Comm comm, copy;
    served_open_window(MPI_COMM_WORLD, "shmwin_collectives=none", "none"); // leaves a spare segment
    int before = count_shared_files();
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    CHECK_SERVED_CALLS(0, MPI_Barrier(comm));
    CHECK_EQUAL(count_shared_files(), before);
    for (int window = 0; window < 3; window++) {
        served_open_window(comm, NULL, "exact");
        CHECK_SERVED_CALLS(1, MPI_Barrier(comm));
        CHECK_EQUAL(count_shared_files(), before + 1);
    }
    MPI_Comm_dup(comm, &copy);
    CHECK_SERVED_CALLS(0, MPI_Barrier(copy));
    CHECK_SERVED_CALLS(0, MPI_Barrier(MPI_COMM_WORLD));
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
    CHECK_EQUAL(count_shared_files(), before);
}

static void the_most_cautious_rank_decides_and_the_mode_stays(void)
{
    MPI_Comm comm = served_communicator("all");
    served_open_window(comm, NULL, "all");
    served_open_window(comm, world.rank ? "shmwin_collectives= Exact " : NULL, "exact");
    served_open_window(comm, world.rank ? "shmwin_collectives=all" : "shmwin_collectives=off",
                       "none");
    served_open_window(comm, NULL, "none");
    CHECK_SERVED_CALLS(0, MPI_Barrier(comm));
    served_open_window(comm, "shmwin_collectives=exact", "exact");
    CHECK_SERVED_CALLS(1, MPI_Barrier(comm));
    MPI_Comm_free(&comm);
}

static void a_thousand_communicators_take_few_mappings(void)
{
    enum { MANY = 1000, MOST_SERVED = 256 };
    static MPI_Comm comms[MANY];
    int before = count_shared_files();
    for (int i = 0; i < MANY; i++) {
        int sum = 1;
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        served_open_window(comms[i], NULL, i < MOST_SERVED ? "exact" : "none");
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comms[i]);
        CHECK_EQUAL(sum, world.size);
    }
    CHECK(count_shared_files() <= before + MOST_SERVED + 1);
    for (int i = 0; i < MANY; i++)
        MPI_Comm_free(&comms[i]);
    MPI_Comm again = served_communicator("exact");
    MPI_Comm_free(&again);
}

// The others come only when the root has returned from all its broadcasts.
static void a_root_runs_ahead(void)
{
    enum { AHEAD = 1000 };
    MPI_Comm comm = served_communicator("exact");
    MPI_Barrier(comm);
    if (world.rank != 0)
        MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < AHEAD; i++) {
        int value = world.rank ? -1 : i;
        CHECK_SERVED_CALLS(1, MPI_Bcast(&value, 1, MPI_INT, 0, comm));
        CHECK_EQUAL(value, i);
    }
    if (world.rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_free(&comm);
}

// A synchronous send ends only if its receiver, who is in the collective, makes progress.
static void waits_keep_messages_moving(void)
{
    MPI_Comm comm = served_communicator("exact");
    for (int call = 0; call < 3; call++) {
        int sent = call, received = -1, value = 1;
        MPI_Request request = MPI_REQUEST_NULL;
        if (world.rank == 1)
            MPI_Irecv(&received, 1, MPI_INT, 0, 0, comm, &request);
        if (world.rank == 0)
            MPI_Ssend(&sent, 1, MPI_INT, 1, 0, comm);
        CHECK_SERVED_CALLS(1, call == 0 ? MPI_Barrier(comm)
                              : call == 1
                                  ? MPI_Bcast(&value, 1, MPI_INT, 0, comm)
                                  : MPI_Allreduce(&sent, &value, 1, MPI_INT, MPI_MAX, comm));
        MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
        CHECK(world.rank != 1 || received == call);
    }
    MPI_Comm_free(&comm);
}

// Rank 1 comes last, so it has no wait in which to take the message in.
static void a_probe_finds_what_was_sent_before(void)
{
    MPI_Comm comm = served_communicator("exact");
    for (int turn = 0; turn < 20; turn++) {
        int value = turn, is_there = true;
        if (world.rank == 0)
            MPI_Send(&value, 1, MPI_INT, 1, 0, comm);
        if (world.rank == 1)
            usleep(1000);
        CHECK_SERVED_CALLS(1, turn & 1
                                  ? MPI_Barrier(comm)
                                  : MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, comm));
        if (world.rank == 1) {
            MPI_Iprobe(0, 0, comm, &is_there, MPI_STATUS_IGNORE);
            MPI_Recv(&value, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        }
        CHECK(is_there);
    }
    MPI_Comm_free(&comm);
}

enum { BY_BARRIER, BY_SUM, BY_FENCE, BY_FREEING, WAYS_TO_MEET };

static void meet(int way, MPI_Comm comm, MPI_Win *win)
{
    if (way == BY_BARRIER)
        CHECK_SERVED_CALLS(1, MPI_Barrier(comm));
    else if (way == BY_SUM)
        CHECK_SERVED_CALLS(1, MPI_Allreduce(MPI_IN_PLACE, &way, 1, MPI_INT, MPI_SUM, comm));
    else if (way == BY_FENCE)
        MPI_Win_fence(0, *win);
    else
        MPI_Win_free(win);
}

// Rank 1 comes last, so it has no wait in which to take the messages in. They are more than one
// turn of Open MPI's progress takes.
static void what_was_sent_before_has_arrived(void)
{
    enum { MESSAGES = 100 };
    MPI_Comm comm = served_communicator("exact");
    MPI_Win win = MPI_WIN_NULL;
    for (int turn = 0; turn < 5 * WAYS_TO_MEET; turn++) {
        int values[MESSAGES] = {0};
        MPI_Request requests[MESSAGES];
        void *base;
        check_detail("turn %d", turn);
        if (win == MPI_WIN_NULL)
            MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, comm, &base, &win);
        CHECK_SERVED(win);
        for (int i = 0; i < MESSAGES && world.rank == 1; i++)
            MPI_Irecv(&values[i], 1, MPI_INT, 0, 0, comm, &requests[i]);
        MPI_Barrier(comm);
        usleep(world.rank == 1 ? 5000 : 1000);
        for (int i = 1; i <= MESSAGES && world.rank == 0; i++)
            MPI_Send(&i, 1, MPI_INT, 1, 0, comm);
        meet(turn % WAYS_TO_MEET, comm, &win);
        if (world.rank == 1) {
            CHECK_EQUAL(values[MESSAGES - 1], MESSAGES);
            MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
        }
    }
    MPI_Comm_free(&comm);
}

enum { THREADS = 3, TURNS = 300 };

static void *sum_and_meet(void *argument)
{
    MPI_Comm comm = *(MPI_Comm *)argument;
    served_open_window(comm, NULL, "exact");
    for (int turn = 0; turn < TURNS; turn++) {
        int sum = turn;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQUAL(sum, turn * world.size);
        MPI_Barrier(comm);
    }
    return NULL;
}

static void threads_use_different_communicators(void)
{
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];
    unsigned long long before = served_calls();
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, sum_and_meet, &comms[i]), 0);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
    CHECK_EQUAL(served_calls() - before, 2 * THREADS * TURNS);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
}

int main(void)
{
    served_start(MPI_THREAD_MULTIPLE);
    RUN(service_runs_from_the_first_window_to_the_end);
    RUN(the_most_cautious_rank_decides_and_the_mode_stays);
    RUN(a_thousand_communicators_take_few_mappings);
    RUN(a_root_runs_ahead);
    RUN(waits_keep_messages_moving);
    RUN(a_probe_finds_what_was_sent_before);
    RUN(what_was_sent_before_has_arrived);
    RUN(threads_use_different_communicators);
    return served_finish();
}
