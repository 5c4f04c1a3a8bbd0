// Windows that span nodes, with osc_shmwin_span_nodes. Ranks 0 and 1 share a node, and the last
// rank is on another.
#include "tests/faults/support/exercise.h"
#include "tests/mpi/support/capture.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/variable.h"
#include "tests/mpi/support/words.h"
#include "tests/nodes/lazy_fence.h"

#include <string.h>

enum { WORDS = 512, TURNS = 30 };

static bool is_near(int rank)
{
    char own[MPI_MAX_PROCESSOR_NAME] = "", other[MPI_MAX_PROCESSOR_NAME] = "";
    int length;
    MPI_Get_processor_name(own, &length);
    MPI_Get_processor_name(other, &length);
    MPI_Bcast(other, sizeof other, MPI_CHAR, rank, MPI_COMM_WORLD);
    return strcmp(own, other) == 0;
}

static void every_call_works(const struct kind *kind)
{
    struct window window = window_open(kind, 16 << 10);
    CHECK(strstr(hint_of_window(window.win, "shmwin_route").value, ",network"));
    exercise(&window);
    window_close(&window);
}

// The report counts the operations of our own routes.
static void only_neighbours_take_our_routes(const struct kind *kind)
{
    struct window window = words_open(kind, WORDS);
    struct variable puts = variable_start("osc_shmwin_puts", MPI_T_PVAR_CLASS_COUNTER);
    unsigned long long neighbours = 0;
    MPI_Win_lock_all(0, window.win);
    for (int rank = 0; rank < world.size; rank++) {
        neighbours += is_near(rank);
        word_write(&window, rank, world.rank, world.rank + 1);
    }
    MPI_Win_unlock_all(window.win);
    window_settle(&window);
    CHECK_EQUAL(variable_read(puts), neighbours);
    for (int rank = 0; rank < world.size; rank++)
        CHECK_EQUAL(own_words(&window)[rank], rank + 1);
    variable_stop(puts);
    window_close(&window);
}

// Rank 1 stays out of MPI until it sees the last put, so nothing that needs it could complete.
static void a_flush_to_a_neighbour_needs_no_network(void)
{
    struct window window = words_open(kind_named("allocate"), WORDS);
    MPI_Win_lock_all(0, window.win);
    if (world.rank == 0)
        word_fetch(&window, 1, 0, MPI_SUM, word_read(&window, 1, 0));
    MPI_Win_flush_all(window.win);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 1; world.rank == 0 && i <= TURNS; i++) {
        dawdle();
        word_write(&window, 1, 0, i);
        MPI_Win_flush_all(window.win);
    }
    while (world.rank == 1 && own_words(&window)[0] != TURNS)
        dawdle();
    MPI_Win_unlock_all(window.win);
    window_close(&window);
}

static void neighbours_memory_can_be_queried(void)
{
    struct window window = words_open(kind_named("allocate"), WORDS);
    own_words(&window)[0] = world.rank + 1;
    window_settle(&window);
    for (int rank = 0; rank < world.size; rank++) {
        MPI_Aint size;
        int unit;
        int64_t *base;
        MPI_Win_shared_query(window.win, rank, &size, &unit, &base);
        bool shares = is_near(rank);
        CHECK_EQUAL(size, shares ? WORDS * WORD : 0);
        CHECK(shares ? *base == rank + 1 : !base);
    }
    window_close(&window);
}

// All ranks read, pause and write back under one lock. A long get is never left to the inner
// window.
static void an_exclusive_lock_excludes_all_nodes(const struct kind *kind)
{
    struct window window = words_open(kind, WORDS), counter = words_open(kind, 1);
    static int64_t words[WORDS];
    for (int turn = 0; turn < TURNS; turn++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
        MPI_Get(words, WORDS, MPI_INT64_T, 0, word_at(&window, 0, 0), WORDS, MPI_INT64_T,
                window.win);
        MPI_Win_flush(0, window.win);
        usleep(200);
        word_write(&window, 0, 0, words[0] + 1);
        MPI_Win_unlock(0, window.win);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, counter.win);
        word_fetch(&counter, 0, 0, MPI_SUM, 1);
        MPI_Win_unlock(0, counter.win);
    }
    window_settle(&window);
    CHECK(world.rank != 0 || own_words(&window)[0] == (int64_t)TURNS * world.size);
    CHECK(world.rank != 0 || own_words(&counter)[0] == (int64_t)TURNS * world.size);
    window_close(&counter);
    window_close(&window);
}

// Rank 0 stays in MPI for a while under its own lock, and stores just before it unlocks.
static void hold_lock_then(MPI_Win win, void (*last_act)(MPI_Win win))
{
    if (world.rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world.rank != 0)
        return;
    for (double end = MPI_Wtime() + 0.1; MPI_Wtime() < end;)
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
    last_act(win);
    MPI_Win_unlock(0, win);
}

static struct window beside;
static int64_t lone_word = 7;

static void store_beside(MPI_Win win)
{
    (void)win;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, beside.win);
    own_words(&beside)[0] = 1;
    MPI_Win_unlock(0, beside.win);
}

// The standard does not promise this, but pt2pt and rdma do it.
static void lock_and_flush_is_a_mutex(void)
{
    struct window window = words_open(kind_named("allocate"), 1);
    beside = words_open(kind_named("allocate"), 1);
    hold_lock_then(window.win, store_beside);
    if (world.rank != 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
        MPI_Win_flush(0, window.win);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, beside.win);
        CHECK_EQUAL(word_read(&beside, 0, 0), 1);
        MPI_Win_unlock(0, beside.win);
        MPI_Win_unlock(0, window.win);
    }
    window_close(&beside);
    window_close(&window);
}

static void attach_lone_word(MPI_Win win)
{
    MPI_Win_attach(win, &lone_word, sizeof lone_word);
}

static void rank_1_reads_lone_word(MPI_Win win, MPI_Aint address)
{
    int64_t word = 0;
    CHECK_SERVED(win);
    if (world.rank == 1) {
        MPI_Win_lock_all(0, win);
        MPI_Get(&word, 1, MPI_INT64_T, 0, address, 1, MPI_INT64_T, win);
        MPI_Win_unlock_all(win);
        CHECK_EQUAL(word, lone_word);
    }
    MPI_Win_free(&win);
}

static MPI_Aint address_of_lone_word(void)
{
    MPI_Aint address = (MPI_Aint)&lone_word;
    MPI_Bcast(&address, 1, MPI_AINT, 0, MPI_COMM_WORLD);
    return address;
}

static void the_holder_of_a_lock_may_attach(void)
{
    MPI_Win win;
    MPI_Aint address = address_of_lone_word();
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    hold_lock_then(win, attach_lone_word);
    rank_1_reads_lone_word(win, address);
}

static void a_window_may_begin_at_the_bottom(void)
{
    MPI_Win win;
    MPI_Win_create(MPI_BOTTOM, (MPI_Aint)(&lone_word + 1), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    rank_1_reads_lone_word(win, address_of_lone_word());
}

// Rank 1 stores just before it opens its memory, long after rank 0 has begun to put there.
static void a_late_target_is_waited_for(const struct kind *kind, bool by_fence)
{
    struct window window = words_open(kind, 2);
    for (int64_t turn = 1, seen = 0; turn <= 3; turn++) {
        if (world.rank == 1) {
            usleep(20000);
            own_words(&window)[0] = -1;
            own_words(&window)[1] = turn;
        }
        if (by_fence && OMPI_MAJOR_VERSION < 5) // where the barriers are known
            CHECK(open_by_lazy_fence(window.win) > 0);
        else if (by_fence)
            MPI_Win_fence(MPI_MODE_NOPRECEDE, window.win);
        else if (world.rank < 2)
            (world.rank ? post_to : start_on)(1, &(int){1 - world.rank}, 0, window.win);
        if (world.rank == 0) {
            word_put(&window, 1, 0, &turn);
            word_get(&window, 1, 1, &seen);
        }
        if (by_fence)
            MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
        else if (world.rank < 2)
            (world.rank ? MPI_Win_wait : MPI_Win_complete)(window.win);
        CHECK(world.rank != 0 || seen == turn);
        CHECK(world.rank != 1 || own_words(&window)[0] == turn);
    }
    window_close(&window);
}

static void a_late_fence_is_waited_for(const struct kind *kind)
{
    a_late_target_is_waited_for(kind, true);
}

static void a_late_post_is_waited_for(const struct kind *kind)
{
    a_late_target_is_waited_for(kind, false);
}

static void an_unchecked_start_needs_no_post(void)
{
    struct window window = words_open(kind_named("allocate"), 1);
    if (world.rank == 0) {
        start_on(1, &(int){1}, MPI_MODE_NOCHECK, window.win);
        word_put(&window, 1, 0, &(int64_t){7});
        MPI_Win_complete(window.win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(world.rank != 1 || own_words(&window)[0] == 7);
    window_close(&window);
}

static void ranges_are_checked_within_a_node(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    int64_t word = 0;
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    if (world.rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window.win);
        capture_begin();
        int code = MPI_Put(&word, 1, MPI_INT64_T, 1, word_at(&window, 1, 1 << 20), 1, MPI_INT64_T,
                           window.win);
        CHECK(strstr(capture_end(), kind->name));
        CHECK_CLASS(code, MPI_ERR_RMA_RANGE);
        MPI_Win_unlock(1, window.win);
    }
    window_close(&window);
}

static void the_info_key_overrides_the_setting(void)
{
    MPI_Info info = hints_create("shmwin_span_nodes= No ");
    MPI_Win win;
    MPI_Win_create_dynamic(info, MPI_COMM_WORLD, &win);
    CHECK_HINT(win, "shmwin_version", "");
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

static void a_window_may_be_left_unfreed(void)
{
    void *base;
    MPI_Win win;
    MPI_Win_allocate(WORD, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    CHECK_SERVED(win);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    CHECK(is_near(0) == is_near(1));
    RUN_ON_KINDS(every_call_works);
    RUN_ON_KINDS(only_neighbours_take_our_routes);
    RUN(a_flush_to_a_neighbour_needs_no_network);
    RUN(neighbours_memory_can_be_queried);
    RUN_ON_KINDS(an_exclusive_lock_excludes_all_nodes);
    RUN(lock_and_flush_is_a_mutex);
    RUN(the_holder_of_a_lock_may_attach);
    RUN(a_window_may_begin_at_the_bottom);
    RUN_ON_KINDS(a_late_fence_is_waited_for);
    RUN_ON_KINDS(a_late_post_is_waited_for);
    RUN(an_unchecked_start_needs_no_post);
    RUN_ON_KINDS(ranges_are_checked_within_a_node);
    RUN(the_info_key_overrides_the_setting);
    RUN(a_window_may_be_left_unfreed);
    return suite_finish();
}
