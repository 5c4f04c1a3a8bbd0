// Large transfers, with and without the help of ranks that wait.
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/variable.h"
#include "tests/mpi/support/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { EDGE = 48, WORDS = EDGE * EDGE * EDGE, INSIDE = 40, MOVED = INSIDE * INSIDE * INSIDE };

static size_t inside_to_cube(size_t i)
{
    return ((i / INSIDE / INSIDE + 1) * EDGE + i / INSIDE % INSIDE + 2) * EDGE + i % INSIDE + 3;
}

static MPI_Datatype inside_of_cube(void)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(3, (int[]){EDGE, EDGE, EDGE}, (int[]){INSIDE, INSIDE, INSIDE},
                             (int[]){1, 2, 3}, MPI_ORDER_C, MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    return type;
}

// Puts, adds and gets back, and checks the result by a second way to the same bytes.
static void one_round(const struct window *window, int64_t *buffer, bool strided, int64_t salt)
{
    MPI_Datatype type = strided ? inside_of_cube() : MPI_INT64_T;
    int count = strided ? 1 : MOVED;
    MPI_Aint at = word_at(window, 1, 0);
    for (size_t i = 0; i < MOVED; i++)
        buffer[i] = (int64_t)i + salt;
    MPI_Put(buffer, MOVED, MPI_INT64_T, 1, at, count, type, window->win);
    MPI_Win_flush(1, window->win);
    MPI_Accumulate(buffer, MOVED, MPI_INT64_T, 1, at, count, type, MPI_SUM, window->win);
    MPI_Win_flush(1, window->win);
    MPI_Get(buffer, WORDS, MPI_INT64_T, 1, at, WORDS, MPI_INT64_T, window->win);
    MPI_Win_flush(1, window->win);
    for (size_t i = 0; i < MOVED; i++)
        CHECK_EQUAL(buffer[strided ? inside_to_cube(i) : i], 2 * ((int64_t)i + salt));
    if (strided)
        MPI_Type_free(&type);
}

static bool is_helped(const struct kind *kind, const char *help, bool until_helped)
{
    char hints[128];
    snprintf(hints, sizeof hints, "shmwin_help=%s;%s", help,
             kind->hints ? kind->hints : "no_locks=false");
    struct window window = words_open_with(kind->name, hints, WORDS);
    struct window source = words_open(kind_named("allocate"), WORDS);
    int64_t *private = check_calloc(WORDS, WORD);
    struct variable helped = variable_start("osc_shmwin_helped_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_Win_lock_all(0, window.win);
    // Enough rounds for a trial of every way.
    for (int round = 0; world.rank == 0 && (round < 40 || (until_helped && !variable_read(helped)));
         round++)
        one_round(&window, round & 1 ? private : source.base, round & 2, round);
    MPI_Win_unlock_all(window.win);
    bool any = sum_of_all((int64_t)variable_read(helped)) > 0;
    variable_stop(helped);
    free(private);
    window_close(&source);
    window_close(&window);
    return any;
}

static void help_can_be_forced_and_forbidden(const struct kind *kind)
{
    if (kind_is_scarce(kind))
        return;
    CHECK(is_helped(kind, " Force", true));
    CHECK(!is_helped(kind, "false", false));
    is_helped(kind, "true", false);
}

// More than one task's worth, and than some caches.
static void long_sums_of_all_ranks_are_atomic(void)
{
    enum { LONG = (2 << 20) + 77 };
    struct window window = words_open_with("allocate", "shmwin_help=force", LONG);
    int64_t *ones = check_calloc(LONG, WORD);
    for (size_t i = 0; i < LONG; i++)
        ones[i] = 1;
    MPI_Win_fence(0, window.win);
    for (int i = 0; i <= world.rank; i++)
        MPI_Accumulate(ones, LONG, MPI_INT64_T, 0, 0, LONG, MPI_INT64_T, MPI_SUM, window.win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
    for (size_t i = 0; world.rank == 0 && i < LONG; i++)
        CHECK_EQUAL(own_words(&window)[i], world.size * (world.size + 1) / 2);
    free(ones);
    window_close(&window);
}

static void a_helper_may_have_protected_its_view(void)
{
    struct window window = words_open_with("allocate", "shmwin_help=force", WORDS);
    struct variable helped = variable_start("osc_shmwin_helped_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
    int64_t *buffer = check_calloc(WORDS, WORD);
    char *pages = (char *)window.base + -(uintptr_t)window.base % (uintptr_t)getpagesize();
    CHECK(world.rank != 1 || mprotect(pages, window.size - (size_t)getpagesize(), PROT_NONE) == 0);
    MPI_Win_lock_all(0, window.win);
    for (int round = 0; world.rank == 0 && (round < 4 || !variable_read(helped)); round++)
        one_round(&window, buffer, false, round);
    MPI_Win_unlock_all(window.win);
    variable_stop(helped);
    free(buffer);
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(help_can_be_forced_and_forbidden);
    RUN(a_helper_may_have_protected_its_view);
    RUN(long_sums_of_all_ranks_are_atomic);
    return suite_finish();
}
