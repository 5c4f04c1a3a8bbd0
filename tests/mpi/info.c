// Hints: what MPI_Win_get_info reports, what MPI_Win_set_info may change, and who owns the objects.
#include <stdio.h>
#include <string.h>

#include "tests/mpi/support/capture.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

static const struct key {
    const char *name, *preset, *other;
    bool is_fixed;
} keys[] = {
    {"no_locks", "false", "true", false},
    {"accumulate_ordering", "rar,raw,war,waw", "none", false},
    {"accumulate_ops", "same_op_no_op", "same_op", false},
    {"same_size", "false", "true", false},
    {"same_disp_unit", "false", "true", false},
    {"alloc_shared_noncontig", "false", "true", true},
    {"shmwin_zero_size_base", "address", "null", true},
};

static void set_hints(MPI_Win win, const char *hints)
{
    MPI_Info info = hints_create(hints);
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
}

static void use_and_close(struct window *window)
{
    int64_t sent = world.rank + 1;
    ring_begin(window, BY_FENCE);
    word_add(window, world.next, 0, &sent);
    ring_end(window, BY_FENCE);
    CHECK_EQUAL(own_words(window)[0], world.previous + 1);
    window_close(window);
}

static void every_kind_reports_its_defaults(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    CHECK_HINT(window.win, "shmwin_version", SHMWIN_VERSION);
    CHECK_HINT(window.win, "shmwin_check", "true");
    if (kind->memory == MEMORY_OWN)
        CHECK_HINT(window.win, "shmwin_route", "direct");
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++)
        if (!key->is_fixed)
            CHECK_HINT(window.win, key->name, key->preset);
    use_and_close(&window);
}

static void each_hint_is_reported_and_moves_no_other(void)
{
    for (int given = 0; given < COUNT_OF(keys); given++) {
        char hints[80];
        snprintf(hints, sizeof hints, "%s=%s", keys[given].name, keys[given].other);
        struct window window = words_open_with("shared", hints, 2);
        for (int i = 0; i < COUNT_OF(keys); i++)
            CHECK_HINT(window.win, keys[i].name, i == given ? keys[i].other : keys[i].preset);
        use_and_close(&window);
    }
}

// Open MPI 4.1 cannot show the value that was kept: it drops the key instead.
static void check_kept(MPI_Win win, const char *key, const char *value)
{
    if (OMPI_MAJOR_VERSION >= 5 || hint_of_window(win, key).value[0])
        CHECK_HINT(win, key, value);
}

static void set_info_changes_promises_but_no_layout(void)
{
    for (int given = 0; given < COUNT_OF(keys); given++) {
        const struct key *key = &keys[given];
        char hints[80], *next;
        snprintf(hints, sizeof hints, "%s=%s", key->name, key->other);
        struct window window = words_open_with("shared", NULL, 2);
        set_hints(window.win, hints);
        for (int i = 0; i < COUNT_OF(keys); i++)
            if (i == given && key->is_fixed)
                check_kept(window.win, key->name, key->preset);
            else
                CHECK_HINT(window.win, keys[i].name, i == given ? key->other : keys[i].preset);
        MPI_Win_shared_query(window.win, world.next, &(MPI_Aint){0}, &(int){0}, &next);
        CHECK_EQUAL(next - (char *)window.base, (world.next - world.rank) * (long)window.size);
        use_and_close(&window);
    }
}

static void facts_cannot_be_forged(void)
{
    static const char forged[] = "shmwin_version=forged;shmwin_route=queued";
    struct window window = words_open_with("allocate", forged, 2);
    CHECK_HINT(window.win, "shmwin_version", SHMWIN_VERSION);
    CHECK_HINT(window.win, "shmwin_route", "direct");
    set_hints(window.win, forged);
    check_kept(window.win, "shmwin_version", SHMWIN_VERSION);
    check_kept(window.win, "shmwin_route", "direct");
    use_and_close(&window);
}

// Programs read the hints, change one, and hand them all back.
static void reported_hints_may_be_set_again(void)
{
    struct window window =
        words_open_with("shared", "alloc_shared_noncontig=true;no_locks=true", 2);
    MPI_Info info;
    MPI_Win_get_info(window.win, &info);
    MPI_Info_set(info, "no_locks", "false");
    MPI_Win_set_info(window.win, info);
    MPI_Info_free(&info);
    CHECK_SERVED(window.win);
    CHECK_HINT(window.win, "alloc_shared_noncontig", "true");
    CHECK_HINT(window.win, "no_locks", "false");
    ring_begin(&window, BY_EXCLUSIVE_LOCK);
    ring_end(&window, BY_EXCLUSIVE_LOCK);
    use_and_close(&window);
}

static void values_tolerate_case_and_spaces(void)
{
    capture_begin();
    struct window window =
        words_open_with("shared",
                        "alloc_shared_noncontig= TRUE ;shmwin_zero_size_base=Null ;"
                        "shmwin_huge_pages= False;shmwin_placement=InterLeave;unknown=hint;"
                        "mpi_accumulate_granularity=8;mpi_assert_memory_alloc_kinds=system",
                        2);
    const char *warnings = capture_end();
    CHECK_THAT(!*warnings, "%s", warnings);
    CHECK_HINT(window.win, "alloc_shared_noncontig", "true");
    CHECK_HINT(window.win, "shmwin_zero_size_base", "null");
    CHECK_HINT(window.win, "shmwin_huge_pages", "false");
    CHECK_HINT(window.win, "shmwin_placement", "interleave");
    use_and_close(&window);
}

static void bad_values_warn_and_change_nothing(void)
{
    static const struct {
        const char *key, *value, *allowed;
    } mistakes[] = {
        {"shmwin_placement", "nearby%n", "first_touch"},
        {"shmwin_huge_pages", "2M", "auto"},
        {"shmwin_zero_size_base", "nil", "address"},
        {"shmwin_check", "perhaps", "false"},
        {"alloc_shared_noncontig", "perhaps", "false"},
        {"mpi_minimum_memory_alignment", "48", "power of two"},
        {"mpi_minimum_memory_alignment", "-64", "power of two"},
        {"mpi_minimum_memory_alignment", "64 bytes", "power of two"},
    };
    for (int i = 0; i < COUNT_OF(mistakes); i++) {
        char hints[80];
        snprintf(hints, sizeof hints, "%s=%s", mistakes[i].key, mistakes[i].value);
        check_detail("%s", hints);
        struct window plain = words_open_with("shared", NULL, 2);
        struct hint preset = hint_of_window(plain.win, mistakes[i].key);
        window_close(&plain);
        capture_begin();
        struct window window = words_open_with("shared", hints, 2);
        const char *warning = capture_end();
        CHECK_THAT(world.rank > 0 ||
                       (strstr(warning, mistakes[i].key) && strstr(warning, mistakes[i].allowed)),
                   "the warning is \"%s\"", warning);
        CHECK_HINT(window.win, mistakes[i].key, preset.value);
        use_and_close(&window);
    }
}

static void info_objects_are_independent_of_windows(void)
{
    MPI_Info original = hints_create("alloc_shared_noncontig=true"), copy, reported;
    MPI_Info_dup(original, &copy);
    MPI_Info_free(&original);
    MPI_Win wins[2];
    for (int i = 0; i < 2; i++) {
        int count;
        MPI_Win_allocate_shared(8, 1, copy, MPI_COMM_WORLD, &(void *){0}, &wins[i]);
        CHECK_SERVED(wins[i]);
        MPI_Info_get_nkeys(copy, &count);
        CHECK_EQUAL(count, 1);
    }
    MPI_Info_set(copy, "alloc_shared_noncontig", "false");
    MPI_Info_free(&copy);
    MPI_Win_get_info(wins[0], &reported);
    MPI_Info_set(reported, "same_size", "true");
    CHECK_HINT(wins[0], "same_size", "false");
    MPI_Win_free(&wins[0]);
    CHECK_HINT(wins[1], "alloc_shared_noncontig", "true");
    MPI_Win_free(&wins[1]);
    CHECK(strcmp(hint_of_info(reported, "alloc_shared_noncontig").value, "true") == 0);
    MPI_Info_free(&reported);
}

// A program that ran on stock by luck: no epoch, and a put into the padding of a page.
static void checks_can_be_turned_off(void)
{
    struct window window = words_open_with("allocate", "shmwin_check=false", 2);
    CHECK_HINT(window.win, "shmwin_check", "false");
    int64_t sent = world.rank + 1;
    word_put(&window, world.next, 1, &sent);
    word_put(&window, world.next, 2, &sent);
    MPI_Win_flush(world.next, window.win);
    window_settle(&window);
    CHECK_EQUAL(own_words(&window)[1], world.previous + 1);
    CHECK_EQUAL(own_words(&window)[2], world.previous + 1);
    use_and_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(every_kind_reports_its_defaults);
    RUN(each_hint_is_reported_and_moves_no_other);
    RUN(set_info_changes_promises_but_no_layout);
    RUN(facts_cannot_be_forged);
    RUN(reported_hints_may_be_set_again);
    RUN(values_tolerate_case_and_spaces);
    RUN(bad_values_warn_and_change_nothing);
    RUN(info_objects_are_independent_of_windows);
    RUN(checks_can_be_turned_off);
    return suite_finish();
}
