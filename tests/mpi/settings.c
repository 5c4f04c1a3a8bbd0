// MCA parameters reach every window of an unchanged program, and info keys override them.
#include <stdlib.h>
#include <string.h>

#include "tests/mpi/support/capture.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

enum { MAX_REGIONS = 5 };

static const struct {
    const char *name, *value;
} settings[] = {
    {"OMPI_MCA_osc_shmwin_zero_size_base", " NULL "},
    {"OMPI_MCA_osc_shmwin_check", "0"},
    {"OMPI_MCA_osc_shmwin_remap", "True"},
    {"OMPI_MCA_osc_shmwin_pool", "Yes"},
    {"OMPI_MCA_osc_shmwin_max_regions", "5"},
    {"OMPI_MCA_osc_shmwin_placement", "nearby"},
};

static const char *start_up_warnings;

static void bad_value_names_the_allowed_ones(void)
{
    static const char *const parts[] = {"osc_shmwin_placement", "nearby", "first_touch", "local",
                                        "interleave"};
    for (int i = 0; world.rank == 0 && i < COUNT_OF(parts); i++)
        CHECK_THAT(strstr(start_up_warnings, parts[i]), "no \"%s\" in \"%s\"", parts[i],
                   start_up_warnings);
}

static void zero_size_base(void)
{
    struct window window = words_open_with("shared", NULL, world.rank);
    CHECK((window.base == NULL) == (world.rank == 0));
    window_close(&window);
    window = words_open_with("shared", "shmwin_zero_size_base=address", world.rank);
    CHECK(window.base != NULL);
    window_close(&window);
}

static void check(void)
{
    struct window window = words_open_with("shared", NULL, 1);
    word_write(&window, world.next, 0, 7);
    window_settle(&window);
    CHECK_EQUAL(own_words(&window)[0], 7);
    window_close(&window);

    window = words_open_with("shared", "shmwin_check=strict", 1);
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Put("", 1, MPI_CHAR, 0, 0, 1, MPI_CHAR, window.win), MPI_ERR_RMA_SYNC);
    window_close(&window);
}

static void check_route(const char *kind_name, const char *hints, const char *route)
{
    struct window window = words_open_with(kind_name, hints, 4000);
    CHECK_HINT(window.win, "shmwin_route", route);
    MPI_Win_lock_all(0, window.win);
    word_write(&window, world.next, 2000, 7);
    MPI_Win_unlock_all(window.win);
    window_settle(&window);
    CHECK_EQUAL(own_words(&window)[2000], 7);
    window_close(&window);
}

static void remap(void)
{
    check_route("create_remapped", NULL, "direct");
    check_route("create_remapped", "shmwin_remap=false", "queued");
}

static void pool(void)
{
    char *memory;
    MPI_Win win;
    MPI_Alloc_mem(1, MPI_INFO_NULL, &memory);
    MPI_Win_create(memory, 1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK_HINT(win, "shmwin_route", "direct");
    MPI_Win_free(&win);
    MPI_Free_mem(memory);
}

static void max_regions(void)
{
    char bytes[MAX_REGIONS];
    struct window window = words_open_with("dynamic_heap", NULL, 1);
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    for (int i = 1; i < MAX_REGIONS; i++)
        CHECK_CLASS(MPI_Win_attach(window.win, &bytes[i], 1), MPI_SUCCESS);
    capture_begin();
    int code = MPI_Win_attach(window.win, &bytes[0], 1);
    const char *message = capture_end();
    CHECK_CLASS(code, MPI_ERR_RMA_ATTACH);
    CHECK_THAT(strstr(message, "osc_shmwin_max_regions"), "%s", message);
    CHECK_CLASS(MPI_Win_detach(window.win, &bytes[2]), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_attach(window.win, &bytes[0], 1), MPI_SUCCESS);
    window_close(&window);
}

int main(void)
{
    for (int i = 0; i < COUNT_OF(settings); i++)
        CHECK(setenv(settings[i].name, settings[i].value, true) == 0);
    capture_begin();
    suite_start(MPI_THREAD_SINGLE);
    start_up_warnings = capture_end();
    CHECK(world.size >= 2);
    RUN(bad_value_names_the_allowed_ones);
    RUN(zero_size_base);
    RUN(check);
    RUN(remap);
    RUN(pool);
    RUN(max_regions);
    return suite_finish();
}
