// Commits one misuse under the default error handler. usage: strict flush|wait|range
#include <string.h>

#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

static const char *misuse;

static void commit_it(void)
{
    struct window window = words_open(kind_named("allocate"), 1);
    if (strcmp(misuse, "flush") == 0)
        MPI_Win_flush(0, window.win);
    else if (strcmp(misuse, "wait") == 0)
        MPI_Win_wait(window.win);
    else
        word_put(&window, 0, 1, &(int64_t){0});
    window_close(&window);
}

int main(int argc, char **argv)
{
    misuse = argv[argc - 1];
    suite_start(MPI_THREAD_SINGLE);
    RUN(commit_it);
    return suite_finish();
}
