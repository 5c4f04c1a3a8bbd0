// Windows work where the kernel denies one process access to another.
// usage: denied early|late|hidden
//   early   seccomp denies process_vm_* and membarrier from before MPI_Init
//   late    it denies process_vm_* to the odd ranks once their windows are in use
//   hidden  the ranks cannot be traced, which also closes /proc/PID/fd
#include <string.h>
#include <sys/syscall.h>

#include "tests/faults/support/confine.h"
#include "tests/faults/support/exercise.h"
#include "tests/mpi/support/suite.h"

enum { BYTES = 256 << 10, MOST_KINDS = 32 };

static void deny_process_vm(void)
{
    confine_deny_call(SYS_process_vm_readv);
    confine_deny_call(SYS_process_vm_writev);
}

static void denial_while_windows_live(void)
{
    struct window windows[MOST_KINDS];
    int count = 0;
    for (const struct kind *kind = kinds; kind->name; kind++) {
        if (!kind_is_private(kind) || kind_is_scarce(kind))
            continue;
        CHECK(count < MOST_KINDS);
        windows[count] = window_open(kind, BYTES);
        exercise_absent_targets(&windows[count++]);
    }
    if (world.rank % 2)
        deny_process_vm();
    for (int i = 0; i < count; i++) {
        check_detail("%s", windows[i].kind->name);
        exercise_absent_targets(&windows[i]);
        window_close(&windows[i]);
    }
}

static void new_window(const struct kind *kind)
{
    struct window window = window_open(kind, BYTES);
    exercise_absent_targets(&window);
    window_close(&window);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "early") == 0) {
        deny_process_vm();
        confine_deny_call(SYS_membarrier);
    }
    suite_start(MPI_THREAD_SINGLE);
    if (strcmp(argv[1], "hidden") == 0)
        confine_hide();
    if (strcmp(argv[1], "late") == 0)
        RUN(denial_while_windows_live);
    RUN_ON_KINDS(new_window);
    return suite_finish();
}
