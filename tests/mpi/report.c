// osc_shmwin_report: the summary when the job ends, and the same counts through MPI_T.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mpi/support/capture.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/variable.h"
#include "tests/mpi/support/words.h"

enum { RANKS = 2, WORDS = 1024, MANY_NAMES = 40 };

static unsigned long long count_since(struct variable variable)
{
    unsigned long long value = variable_read(variable);
    variable_stop(variable);
    return value;
}

static struct window open_named(const char *kind, const char *name)
{
    struct window window = words_open(kind_named(kind), WORDS);
    MPI_Win_set_name(window.win, name);
    return window;
}

// 2 puts, 2 gets and 6 accumulates of 8 bytes each, and one call that fails.
static void call_everything(const struct window *window, int target)
{
    int64_t value = 1, old[3];
    MPI_Request requests[4];
    MPI_Datatype word = MPI_INT64_T;
    MPI_Aint at = word_at(window, target, 0);
    word_write(window, target, 1, 5);
    CHECK_EQUAL(word_read(window, target, 1), 5);
    word_add(window, target, 0, &value);
    word_fetch(window, target, 0, MPI_SUM, 1);
    word_swap(window, target, 2, 0, 1);
    MPI_Get_accumulate(&value, 1, word, &old[0], 1, word, target, at, 1, word, MPI_SUM,
                       window->win);
    MPI_Rput(&value, 1, word, target, word_at(window, target, 3), 1, word, window->win, requests);
    MPI_Rget(&old[1], 1, word, target, word_at(window, target, 1), 1, word, window->win,
             requests + 1);
    MPI_Raccumulate(&value, 1, word, target, at, 1, word, MPI_SUM, window->win, requests + 2);
    MPI_Rget_accumulate(&value, 1, word, &old[2], 1, word, target, at, 1, word, MPI_SUM,
                        window->win, requests + 3);
    MPI_Waitall(COUNT_OF(requests), requests, MPI_STATUSES_IGNORE);
    CHECK_EQUAL(old[1], 5);
    CHECK_EQUAL(old[2] - old[0], 2);
    MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Put(&value, 1, word, target, 1L << 40, 1, word, window->win),
                MPI_ERR_RMA_RANGE);
}

static void use_and_close(struct window window)
{
    MPI_Win_lock_all(0, window.win);
    call_everything(&window, world.next);
    MPI_Win_unlock_all(window.win);
    window_close(&window);
}

static void variables_count_this_process(void)
{
    struct variable puts = variable_start("osc_shmwin_puts", MPI_T_PVAR_CLASS_COUNTER),
                    gets = variable_start("osc_shmwin_gets", MPI_T_PVAR_CLASS_COUNTER),
                    accumulates =
                        variable_start("osc_shmwin_accumulates", MPI_T_PVAR_CLASS_COUNTER),
                    bytes = variable_start("osc_shmwin_bytes", MPI_T_PVAR_CLASS_AGGREGATE),
                    queued = variable_start("osc_shmwin_queued", MPI_T_PVAR_CLASS_COUNTER);
    use_and_close(open_named("shared", "halo"));
    use_and_close(open_named("shared", "halo"));
    use_and_close(open_named("create_heap", "line\nbreak %s"));
    CHECK_EQUAL(count_since(puts), 3 * 2);
    CHECK_EQUAL(count_since(gets), 3 * 2);
    CHECK_EQUAL(count_since(accumulates), 3 * 6);
    CHECK_EQUAL(count_since(bytes), WORD * 3 * 10);
    CHECK_EQUAL(count_since(queued), 10);
}

static void waiting_is_timed(void)
{
    struct window window = open_named("allocate", "fenced");
    struct variable waited = variable_start("osc_shmwin_wait_ns", MPI_T_PVAR_CLASS_TIMER);
    double start = MPI_Wtime();
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
    double in_fence = MPI_Wtime() - start, counted = (double)count_since(waited) * 1e-9;
    CHECK_THAT(counted > 0 && counted <= in_fence, "%g s of %g s", counted, in_fence);
    window_close(&window);
}

static void leave_windows_behind(void)
{
    void *base;
    MPI_Win win;
    MPI_Win_allocate(1024, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    for (int i = 0; i < MANY_NAMES; i++) {
        char name[MPI_MAX_OBJECT_NAME];
        snprintf(name, sizeof name, "window %d", i);
        struct window window = open_named("allocate", name);
        window_close(&window);
    }
}

static void check_summary(const char *summary)
{
    static const char *const parts[] = {
        "shmwin: halo: shared, contiguous, 2 ranks, placement first_touch\n"
        "shmwin:   2 windows of up to 16 KiB, in pages of ",
        "shmwin:   8 puts, 8 gets, 24 accumulates, 320 B; all ranks together waited ",
        "shmwin: line?break %s: created, 2 ranks, the program's memory\n"
        "shmwin:   1 window of 16 KiB\n"
        "shmwin:   4 puts, 4 gets, 12 accumulates, 160 B;",
        "shmwin:   100% of the operations missed the direct path\n"
        "shmwin: fenced: allocated",
        // 24 entries have names, three of them from above; one window was never freed.
        "shmwin: all other windows\nshmwin:   20 windows of up to 16 KiB",
    };
    for (int i = 0; i < COUNT_OF(parts); i++)
        CHECK_THAT((strstr(summary, parts[i]) != NULL) == (world.rank == 0), "\"%s\" and:\n%s",
                   parts[i], summary);
}

int main(void)
{
    int provided;
    CHECK(setenv("OMPI_MCA_osc_shmwin_report", "1", true) == 0);
    suite_start(MPI_THREAD_SINGLE);
    CHECK_EQUAL(world.size, RANKS);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    RUN(variables_count_this_process);
    RUN(waiting_is_timed);
    RUN(leave_windows_behind);
    MPI_T_finalize();
    capture_begin();
    int status = suite_finish();
    check_summary(capture_end());
    return status;
}
