// Large transfers, with and without the help of a target that waits.
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/variable.h"
#include "tests/mpi/support/words.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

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
    for (int round = 0; world.rank == 0 && (round < 8 || (until_helped && !variable_read(helped)));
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
}

// There is no help on a crowded node.
static bool has_a_core_each(void)
{
    cpu_set_t cpus;
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    MPI_Allreduce(MPI_IN_PLACE, &cpus, sizeof cpus, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    return world.size == 2 && CPU_COUNT(&cpus) >= 2;
}

// Each source goes on until it has been helped, or the case runs out of time.
static void await_help(const struct kind *kind)
{
    enum { LONG = 1 << 19 };
    struct window window = words_open(kind, LONG), shared = words_open(kind_named("shared"), LONG);
    int64_t *sources[] = {shared.base, check_calloc(LONG, WORD)};
    for (int i = 0; i < COUNT_OF(sources); i++) {
        struct variable helped =
            variable_start("osc_shmwin_helped_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
        int64_t round = 0;
        do {
            sources[i][0] = sources[i][LONG - 1] = ++round;
            MPI_Win_fence(0, window.win);
            if (world.rank == 0)
                MPI_Put(sources[i], LONG, MPI_INT64_T, 1, word_at(&window, 1, 0), LONG, MPI_INT64_T,
                        window.win);
            MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
            CHECK(world.rank != 1 ||
                  own_words(&window)[0] + own_words(&window)[LONG - 1] == 2 * round);
        } while (!sum_of_all((int64_t)variable_read(helped)));
        variable_stop(helped);
    }
    free(sources[1]);
    window_close(&shared);
    window_close(&window);
}

static void help_comes_by_default(void)
{
    if (!has_a_core_each())
        return;
    await_help(kind_named("allocate"));
    await_help(kind_named("create_heap"));
}

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

// Linux would put such a page on the helper's NUMA node. The helper's own faults, on its second
// view of the window, do not grow with the rounds.
static void a_helper_touches_no_page_first(void)
{
    enum { ROUNDS = 40, BYTES = WORDS * WORD };
    struct window window = words_open_with("allocate", "shmwin_help=force", WORDS);
    struct variable helped = variable_start("osc_shmwin_helped_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_Win_lock_all(0, window.win);
    long before = page_faults();
    while (world.rank == 0 && variable_read(helped) < ROUNDS * BYTES / 2) {
        char *fresh = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MPI_Get(fresh, BYTES, MPI_BYTE, 1, 0, BYTES, MPI_BYTE, window.win);
        MPI_Win_flush(1, window.win);
        munmap(fresh, BYTES);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    long faults = page_faults() - before, helped_pages = ROUNDS * BYTES / 2 / getpagesize();
    CHECK_THAT(world.rank == 0 || faults < helped_pages / 4, "%ld faults in help with %ld pages",
               faults, helped_pages);
    MPI_Win_unlock_all(window.win);
    variable_stop(helped);
    window_close(&window);
}

// So a rank that is no party to a transfer cannot hold it up, whenever a debugger stops it.
static void only_the_target_helps(void)
{
    struct window window = words_open_with("shared", "shmwin_help=force", WORDS + 1);
    struct variable helped = variable_start("osc_shmwin_helped_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
    int64_t *buffer = check_calloc(WORDS, WORD);
    own_words(&window)[WORDS] = 0;
    MPI_Win_lock_all(0, window.win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world.rank == 1)
        own_words(&window)[WORDS] = 1;
    while (world.rank == 1 && own_words(&window)[WORDS] == 1)
        dawdle();
    while (world.rank == 0 && word_read(&window, 1, WORDS) == 0)
        dawdle();
    for (int round = 0; world.rank == 0 && round < 20; round++) {
        one_round(&window, buffer, false, round);
        MPI_Put(buffer, WORDS, MPI_INT64_T, 0, 0, WORDS, MPI_INT64_T, window.win);
    }
    if (world.rank == 0)
        word_write(&window, 1, WORDS, 2);
    MPI_Win_unlock_all(window.win);
    CHECK_EQUAL(sum_of_all((int64_t)variable_read(helped)), 0);
    variable_stop(helped);
    free(buffer);
    window_close(&window);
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
    RUN(help_comes_by_default);
    RUN(a_helper_touches_no_page_first);
    RUN(only_the_target_helps);
    RUN(a_helper_may_have_protected_its_view);
    RUN(long_sums_of_all_ranks_are_atomic);
    return suite_finish();
}
