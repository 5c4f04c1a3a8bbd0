// The last rank has no way to the others' memory. With shmwin alone every rank gets an error;
// beside other components the window works or is an error on every rank, and shmwin does not serve
// it. usage: unreachable no-sockets|no-memfd|other-user
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/faults/support/attempt.h"
#include "tests/faults/support/confine.h"
#include "tests/faults/support/exercise.h"
#include "tests/mpi/support/suite.h"

// The first window is too large to be kept, or the next one would need no new memory.
enum { BYTES = 64 << 10, FIRST_BYTES = 2 << 20 };

static bool others_may_serve;

static void is_refused_or_handed_over(const struct kind *kind)
{
    if (kind->memory == MEMORY_OTHER_WINDOW)
        return;
    struct attempt attempt = attempt_prepare(MPI_COMM_WORLD, kind, BYTES);
    attempt_create(&attempt);
    bool opened = attempt_judge(&attempt);
    CHECK_EQUAL(opened, others_may_serve);
    if (opened) {
        CHECK_HINT(attempt.window.win, "shmwin_version", "");
        exercise(&attempt.window);
    }
    attempt_finish(&attempt);
}

static bool cut_off(const char *how)
{
    bool is_last = world.rank == world.size - 1;
    if (strcmp(how, "other-user") == 0)
        return !is_last || confine_become_stranger();
    if (strcmp(how, "no-memfd") == 0) {
        confine_deny_call(SYS_memfd_create);
        return true;
    }
    confine_hide();
    if (is_last)
        confine_deny_call(SYS_socket);
    return true;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    suite_start(MPI_THREAD_SINGLE);
    const char *components = getenv("OMPI_MCA_osc");
    others_may_serve = !components || strcmp(components, "shmwin") != 0;

    // This also has Open MPI connect the ranks while it still can.
    exercise_new_window(kind_named("shared"), FIRST_BYTES);
    if (on_any_rank(MPI_COMM_WORLD, !cut_off(argv[1]))) {
        MPI_Finalize();
        return EXIT_SKIPPED;
    }
    RUN_ON_KINDS(is_refused_or_handed_over);
    return suite_finish();
}
