// A process's first window also probes the machine and starts the pool, which later windows skip.
// Each of those calls fails in turn, in a fresh copy of the process, and the next window works.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/faults/support/attempt.h"
#include "tests/faults/support/exercise.h"
#include "tests/faults/support/interposer.h"
#include "tests/mpi/support/suite.h"

enum { BYTES = 2 << 20, MOST_CALLS = 16 };

static struct tally *child_tally;

static void open_first_windows(const struct kind *kind, struct fault fault)
{
    check_begin("the first %s, as call %d of %s%s fails", kind->name, fault.call,
                interposer_name(fault.function), fault.lasting ? " and all after it" : "");
    interposer_arm(fault);
    struct attempt attempt = attempt_prepare(MPI_COMM_WORLD, kind, BYTES);
    attempt_create(&attempt);
    *child_tally = interposer_disarm();
    if (attempt_judge(&attempt))
        exercise(&attempt.window);
    attempt_finish(&attempt);
    exercise_new_window(kind, BYTES / 64);
}

static struct tally run_in_child(const struct kind *kind, struct fault fault)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        open_first_windows(kind, fault);
        _Exit(EXIT_SUCCESS);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_THAT(status == 0, "%s ended with status %#x as call %d of %s failed", kind->name, status,
               fault.call, interposer_name(fault.function));
    return *child_tally;
}

static void sweep(const struct kind *kind)
{
    int faults = 0;
    struct tally clean = run_in_child(kind, (struct fault){0});
    for (int function = 0; function < MOST_FUNCTIONS; function++) {
        for (int call = 1; call <= clean.calls[function] && call <= MOST_CALLS; call++) {
            faults += run_in_child(kind, (struct fault){function, call, false}).fired;
            faults += run_in_child(kind, (struct fault){function, call, true}).fired;
        }
    }
    CHECK(faults > 0);
    printf("%s: %d faults\n", kind->name, faults);
}

static void first_window(void)
{
    const char *const names[] = {"allocate", "create_alloc_mem", "dynamic_partly_remapped"};
    for (int i = 0; i < COUNT_OF(names); i++)
        sweep(kind_named(names[i]));
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    CHECK_EQUAL(world.size, 1);
    child_tally =
        mmap(NULL, sizeof *child_tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(child_tally != MAP_FAILED);
    interposer_install();
    RUN(first_window);
    return suite_finish();
}
