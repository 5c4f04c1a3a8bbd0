// Creating and freeing windows of every kind, and what they owe to their communicator.
#include <string.h>
#include <sys/wait.h>

#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

static void *attribute_of(MPI_Win win, int key)
{
    void *value;
    int found;
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(found);
    return value;
}

static void attributes_describe_the_window(const struct kind *kind)
{
    struct window window = window_open(kind, 24 * (size_t)(world.rank + 1));
    bool is_dynamic = kind->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    CHECK(attribute_of(window.win, MPI_WIN_BASE) == (is_dynamic ? MPI_BOTTOM : window.base));
    CHECK_EQUAL(*(MPI_Aint *)attribute_of(window.win, MPI_WIN_SIZE), is_dynamic ? 0 : window.size);
    CHECK_EQUAL(*(int *)attribute_of(window.win, MPI_WIN_DISP_UNIT), 1);
    CHECK_EQUAL(*(int *)attribute_of(window.win, MPI_WIN_CREATE_FLAVOR), kind->flavor);
    CHECK_EQUAL(*(int *)attribute_of(window.win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
    window_close(&window);
}

static void any_rank_may_have_no_memory(const struct kind *kind)
{
    for (int owner = -1; owner < world.size && owner < 2; owner++) {
        struct window window = words_open(kind, world.rank == owner);
        int64_t one = 1;
        MPI_Win_lock_all(0, window.win);
        if (owner >= 0)
            word_add(&window, owner, 0, &one);
        MPI_Win_flush(world.next, window.win);
        MPI_Win_unlock_all(window.win);
        ring_begin(&window, BY_PSCW);
        ring_end(&window, BY_PSCW);
        MPI_Win_fence(0, window.win);
        CHECK(world.rank != owner || own_words(&window)[0] == world.size);
        window_close(&window);
    }
}

static int count_copy(MPI_Comm comm, int key, void *copies, void *value, void *copy, int *flag)
{
    (void)comm, (void)key, (void)value, (void)copy;
    ++*(int *)copies;
    *flag = 0;
    return MPI_SUCCESS;
}

// Two halves make windows at once. Neither a pending receive nor an attribute callback notices.
static void communicator_is_left_alone_and_may_be_freed(const struct kind *kind)
{
    MPI_Comm half;
    int rank, size, key, copies = 0, received;
    MPI_Comm_split(MPI_COMM_WORLD, world.rank % 2, -world.rank, &half);
    MPI_Comm_rank(half, &rank);
    MPI_Comm_size(half, &size);
    MPI_Comm_create_keyval(count_copy, MPI_COMM_NULL_DELETE_FN, &key, &copies);
    MPI_Comm_set_attr(half, key, NULL);
    MPI_Request receive;
    MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &receive);

    struct window window = window_open_on(half, kind, WORD);
    MPI_Win_fence(0, window.win);
    MPI_Test(&receive, &received, MPI_STATUS_IGNORE);
    CHECK(!received && copies == 0);
    MPI_Send(NULL, 0, MPI_BYTE, rank, 0, half);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Comm_free(&half);
    MPI_Comm_free_keyval(&key);

    int64_t sent = 10 * (rank + 1) + world.rank % 2;
    word_put(&window, (rank + 1) % size, 0, &sent);
    MPI_Win_fence(0, window.win);
    CHECK_EQUAL(own_words(&window)[0], 10 * (rank ? rank : size) + world.rank % 2);
    window_close(&window);
}

static void every_rank_has_a_window_to_itself(const struct kind *kind)
{
    struct window window = window_open_on(MPI_COMM_SELF, kind, WORD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
    word_write(&window, 0, 0, world.rank);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(word_fetch(&window, 0, 0, MPI_SUM, 1), world.rank);
    CHECK_EQUAL(own_words(&window)[0], world.rank + 1);
    MPI_Win_unlock(0, window.win);
    window_close(&window);
}

// The others are in MPI_Win_free while the last rank still updates them.
static void free_waits_for_every_rank(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    struct window witness = words_open(kind_named("shared"), 1);
    if (world.next == 0) {
        dawdle();
        MPI_Win_lock_all(0, window.win);
        for (int rank = 0; rank < world.size; rank++)
            CHECK_EQUAL(word_fetch(&window, rank, 0, MPI_SUM, 1), 0);
        MPI_Win_unlock_all(window.win);
        own_words(&witness)[0] = 1;
    }
    window_close(&window);
    CHECK_EQUAL(own_words(&witness)[world.size - 1 - world.rank], 1);
    window_close(&witness);
}

static void many_windows_live_side_by_side(void)
{
    enum { MOST = 48 };
    struct window windows[MOST];
    const struct kind *kind = kinds;
    for (int i = 0; i < MOST; i++) {
        do
            kind = kind[1].name ? kind + 1 : kinds;
        while (kind_is_scarce(kind));
        windows[i] = words_open(kind, 1);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world.next, 0, windows[i].win);
    }
    for (int i = 0; i < MOST; i++)
        word_write(&windows[i], world.next, 0, i + 1);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < MOST; step++) {
        int i = step * 7 % MOST;
        CHECK_EQUAL(word_read(&windows[i], world.next, 0), i + 1);
        CHECK_EQUAL(own_words(&windows[i])[0], i + 1);
        MPI_Win_unlock(world.next, windows[i].win);
        window_close(&windows[i]);
    }
}

// The windows are alike, so each may get the memory of an earlier one, which was left dirty.
static void like_windows_start_empty_and_stay_apart(void)
{
    enum { ROUNDS = 12, WORDS = 600 };
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm comm;
        MPI_Win win;
        int rank, size, *words;
        // Everybody, then pairs that keep their size and ranks but change their partners.
        int group =
            round < 3 ? 0 : (world.rank + round / 3 % 2 * 2 * (world.rank % 2)) % world.size / 2;
        MPI_Comm_split(MPI_COMM_WORLD, group, world.rank % 2, &comm);
        MPI_Comm_rank(comm, &rank);
        MPI_Comm_size(comm, &size);
        MPI_Win_allocate(WORDS * sizeof *words, sizeof *words, MPI_INFO_NULL, comm, &words, &win);
        CHECK_SERVED(win);
        for (int i = 0; i < WORDS; i++) {
            CHECK(size == 1 || words[i] == 0);
            words[i] = -1 - world.rank;
        }
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_fence(0, win);
        MPI_Accumulate(&round, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, MPI_REPLACE, win);
        MPI_Win_fence(0, win);
        for (int i = 0; i < WORDS; i++)
            CHECK_EQUAL(words[i], i ? -1 - world.rank : round);
        MPI_Win_free(&win);
        MPI_Comm_free(&comm);
    }
}

// Sizes go up and down, so that windows get the memory of a larger one, or outgrow it.
static void windows_of_changing_sizes_start_empty(void)
{
    const size_t kibs[] = {96, 40, 1, 0, 3, 2, 120, 64, 100, 121, 4096, 50, 0, 50};
    for (int i = 0; i < COUNT_OF(kibs); i++) {
        check_detail("window %d", i);
        MPI_Win win;
        char *base;
        size_t bytes = kibs[i] * (1024 + 8 * (size_t)world.rank);
        MPI_Win_allocate_shared((MPI_Aint)bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
        CHECK_SERVED(win);
        MPI_Win_fence(0, win);
        CHECK_FILLED(base, 0, bytes);
        if (bytes)
            memset(base, world.rank + 1, bytes);
        MPI_Win_fence(0, win);
        CHECK_FILLED(base, (unsigned char)(world.rank + 1), bytes);
        MPI_Win_free(&win);
    }
}

static void check_exit_status(pid_t child, int expected)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    CHECK_EQUAL(WEXITSTATUS(status), expected);
}

static void window_of_one_rank_is_private_memory(const struct kind *kind)
{
    const size_t sizes[] = {WORD, 3 << 20};
    for (int i = 0; kind->memory == MEMORY_OWN && i < COUNT_OF(sizes); i++) {
        struct window window = window_open_on(MPI_COMM_SELF, kind, sizes[i]);
        CHECK_EQUAL((uintptr_t)window.base % (uintptr_t)getpagesize(), 0);
        own_words(&window)[0] = 1;
        pid_t child = fork();
        if (child == 0)
            _exit((int)++own_words(&window)[0]);
        check_exit_status(child, 2);
        CHECK_EQUAL(own_words(&window)[0], 1);
        window_close(&window);
    }
}

// The last rank forks a child that reads a window only after the next one like it has been filled.
static void child_never_sees_a_later_window(const struct kind *kind)
{
    int go[2];
    if (kind->memory != MEMORY_OWN)
        return;
    struct window window = words_open(kind, 1);
    own_words(&window)[0] = 1;
    CHECK(pipe(go) == 0);
    pid_t child = world.next == 0 ? fork() : -1;
    if (child == 0)
        _exit(read(go[0], &(char){0}, 1) == 1 ? (int)own_words(&window)[0] : 0);
    window_close(&window);
    window = words_open(kind, 1);
    own_words(&window)[0] = 2;
    CHECK(write(go[1], "", 1) == 1);
    if (world.next == 0)
        check_exit_status(child, 1);
    close(go[0]);
    close(go[1]);
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(attributes_describe_the_window);
    RUN_ON_KINDS(any_rank_may_have_no_memory);
    RUN_ON_KINDS(communicator_is_left_alone_and_may_be_freed);
    RUN_ON_KINDS(every_rank_has_a_window_to_itself);
    RUN_ON_KINDS(free_waits_for_every_rank);
    RUN_ON_KINDS(window_of_one_rank_is_private_memory);
    RUN_ON_KINDS(child_never_sees_a_later_window);
    RUN(like_windows_start_empty_and_stay_apart);
    if (world.size >= 2)
        RUN(windows_of_changing_sizes_start_empty);
    RUN(many_windows_live_side_by_side);
    return suite_finish();
}
