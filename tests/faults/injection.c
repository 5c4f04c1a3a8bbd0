// Every allocation and system call of window creation fails in turn, on the first, a middle and the
// last rank: once, and from then on. All ranks get a working window or all get an error, and
// nothing leaks. With "hidden" the ranks cannot open each other's descriptors and use sockets.
#include <stdio.h>
#include <string.h>

#include "tests/faults/support/attempt.h"
#include "tests/faults/support/census.h"
#include "tests/faults/support/confine.h"
#include "tests/faults/support/exercise.h"
#include "tests/faults/support/interposer.h"
#include "tests/mpi/support/suite.h"

enum {
    SMALL_BYTES = 12 << 10,
    LARGE_BYTES = 2 << 20, // enough for the memory budget and huge pages to come into play
    MOST_CALLS = 8,        // of one function; only polling makes more
    LEAK_ROUNDS = 8,
};

struct trial {
    const struct kind *kind;
    size_t bytes;
    bool repeats; // the last window exactly, so that it may get its segment
    int victim;
    struct fault fault;
};

static long fired, refused;

static struct tally run_trial(const struct trial *trial)
{
    if (!trial->repeats)
        attempt_displace_spare();
    struct attempt attempt = attempt_prepare(MPI_COMM_WORLD, trial->kind, trial->bytes);
    interposer_arm(world.rank == trial->victim ? trial->fault : (struct fault){0});
    attempt_create(&attempt);
    struct tally tally = interposer_disarm();

    fired += on_any_rank(MPI_COMM_WORLD, tally.fired);
    if (attempt_judge(&attempt)) {
        if (trial->fault.call == 0)
            CHECK_SERVED(attempt.window.win);
        exercise(&attempt.window);
    } else {
        CHECK_THAT(trial->fault.call > 0, "refused without a fault: %s", attempt.messages);
        refused++;
    }
    attempt_finish(&attempt);
    return tally;
}

// How far `value` is above `peak`, which then includes it.
static long excess(long *peak, long value)
{
    long above = value > *peak ? value - *peak : 0;
    *peak += above;
    return above;
}

// Caches and Open MPI's free lists grow now and then, and the heap's slack comes and goes; a leak
// reaches a new peak every time.
static void run_until_nothing_grows(const struct trial *trial)
{
    struct census peak = census_take();
    for (int round = 1;; round++) {
        run_trial(trial);
        struct census now = census_take();
        long descriptors = excess(&peak.descriptors, now.descriptors);
        long mapped = excess(&peak.mapped_bytes, now.mapped_bytes);
        long heap = excess(&peak.heap_bytes, now.heap_bytes);

        bool grew = descriptors > 0 || mapped > 0 || heap > 0;
        CHECK_THAT(!grew || round < LEAK_ROUNDS,
                   "leaks %ld descriptors, %ld mapped bytes and %ld heap bytes", descriptors,
                   mapped, heap);
        if (!on_any_rank(MPI_COMM_WORLD, grew))
            return;
    }
}

static void inject(struct trial trial, struct fault fault)
{
    trial.fault = fault;
    check_begin("%s of %zu bytes, as call %d of %s%s fails on rank %d", trial.kind->name,
                trial.bytes, fault.call, interposer_name(fault.function),
                fault.lasting ? " and all after it" : "", trial.victim);
    run_until_nothing_grows(&trial);
}

static void sweep_victim(struct trial trial)
{
    struct tally clean = run_trial(&trial);
    MPI_Bcast(clean.calls, MOST_FUNCTIONS, MPI_INT, trial.victim, MPI_COMM_WORLD);
    for (int function = 0; function < MOST_FUNCTIONS; function++) {
        for (int call = 1; call <= clean.calls[function] && call <= MOST_CALLS; call++) {
            inject(trial, (struct fault){function, call, false});
            inject(trial, (struct fault){function, call, true});
        }
    }
}

static void sweep(const struct kind *kind, size_t bytes, bool repeats)
{
    const int victims[] = {0, world.size / 2, world.size - 1};
    fired = refused = 0;
    run_until_nothing_grows(&(struct trial){.kind = kind, .bytes = bytes, .repeats = repeats});
    for (int i = 0; i < COUNT_OF(victims); i++)
        sweep_victim(
            (struct trial){.kind = kind, .bytes = bytes, .repeats = repeats, .victim = victims[i]});
    CHECK_THAT(refused > 0, "no fault had any effect");
    if (world.rank == 0)
        printf("%s of %zu bytes: %ld faults, %ld refusals\n", kind->name, bytes, fired, refused);
}

static void small_window(const struct kind *kind)
{
    sweep(kind, SMALL_BYTES, false);
}

static void repeated_window(void)
{
    sweep(kind_named("shared"), SMALL_BYTES, true);
}

static void large_placed_window(void)
{
    const struct kind kind = {"placed", MPI_WIN_FLAVOR_ALLOCATE, MEMORY_OWN,
                              "shmwin_placement=interleave;shmwin_huge_pages=true"};
    sweep(&kind, LARGE_BYTES, false);
}

int main(int argc, char **argv)
{
    suite_start(MPI_THREAD_SINGLE);
    if (argc > 1 && strcmp(argv[1], "hidden") == 0)
        confine_hide();
    exercise_new_window(kind_named("shared"), SMALL_BYTES);
    interposer_install();
    RUN_ON_KINDS(small_window);
    RUN(repeated_window);
    RUN(large_placed_window);
    return suite_finish();
}
