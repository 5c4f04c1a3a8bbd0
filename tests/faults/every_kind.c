// Every kind of window works, with attentive and with absent targets. The scripts beside it run it
// in hostile surroundings.
// usage: every_kind [MIB]   each rank's size in the kinds that allocate or pool their memory
#include <stdlib.h>

#include "tests/faults/support/exercise.h"
#include "tests/mpi/support/suite.h"

enum { BYTES = 64 << 10 };

static size_t large_bytes;

static void small_window(const struct kind *kind)
{
    struct window window = window_open(kind, BYTES);
    exercise(&window);
    exercise_absent_targets(&window);
    window_close(&window);
}

static void large_windows(void)
{
    const char *const names[] = {"shared", "allocate", "create_alloc_mem", "create_remapped"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        check_detail("%s", names[i]);
        exercise_new_window(kind_named(names[i]), large_bytes);
    }
}

int main(int argc, char **argv)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(small_window);
    if (argc > 1) {
        large_bytes = strtoul(argv[1], NULL, 10) << 20;
        RUN(large_windows);
    }
    return suite_finish();
}
