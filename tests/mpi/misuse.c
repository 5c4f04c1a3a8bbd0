// Each misuse returns its error class, explains itself in one line and changes nothing.
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "tests/mpi/support/access.h"
#include "tests/mpi/support/capture.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

#define REFUSED(call, error_class) \
    (capture_begin(), check_refusal(__LINE__, #call, call, error_class))

enum { WORDS = 16, UNTOUCHED = 0x77 };

static int64_t sent[WORDS] = {1, 2, 3, 4, 5, 6, 7, 8}, result[WORDS];
static const char *last_message;

static void check_refusal(int line, const char *what, int code, int error_class)
{
    last_message = capture_end();
    check_class(__FILE__, line, what, code, error_class);
    const char *end = strchr(last_message, '\n');
    if (strncmp(last_message, "shmwin: MPI_", 12) != 0 || !end || end[1])
        check_failed(__FILE__, line, "%s printed \"%s\"", what, last_message);
}

static void check_message_has(const char *text)
{
    CHECK_THAT(strstr(last_message, text), "no \"%s\" in %s", text, last_message);
}

static struct window begin(const struct kind *kind)
{
    char hints[128];
    snprintf(hints, sizeof hints, "%s%sshmwin_check=strict", kind->hints ? kind->hints : "",
             kind->hints ? ";" : "");
    struct window window = words_open_with(kind->name, hints, WORDS);
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    memset(result, UNTOUCHED, sizeof result);
    return window;
}

// Nothing was written, and no lock or epoch was left behind.
static void finish(struct window *window)
{
    window_settle(window);
    CHECK_FILLED(window->base, 0, window->size);
    CHECK_FILLED(result, UNTOUCHED, sizeof result);
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        ring_begin(window, mode);
        word_add(window, world.next, 0, sent);
        ring_end(window, mode);
    }
    CHECK_EQUAL(own_words(window)[0], MODE_COUNT);
    window_close(window);
}

static struct access word_access(const struct window *window, enum call call, int rank)
{
    check_detail("%s", calls[call].name);
    return access_of(call, sent, result, 1, MPI_INT64_T, rank, word_at(window, rank, 0));
}

static void refuse_every_call(const struct window *window, int rank)
{
    for (enum call call = 0; call < CALL_COUNT; call++) {
        struct access access = word_access(window, call, rank);
        REFUSED(access_issue(&access, window->win), MPI_ERR_RMA_SYNC);
    }
}

static MPI_Datatype two_words(MPI_Aint second, bool by_extent)
{
    MPI_Datatype type;
    if (by_extent)
        MPI_Type_create_resized(MPI_INT64_T, 0, second, &type);
    else
        MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){0, second}, MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    return type;
}

// In each of these the first word is inside the window and the second is not.
static void refuse_reaching_types(const struct window *window, enum call call, int rank)
{
    const MPI_Aint beyond = (MPI_Aint)(window->size - WORD + 1);
    const MPI_Aint below = -1 - (MPI_Aint)window->size * rank;
    const MPI_Aint seconds[] = {beyond, below - (MPI_Aint)WORD, INT64_MAX / 2, INT64_MIN / 2};
    for (int i = 0; i < 2 * COUNT_OF(seconds); i++) {
        struct access access = word_access(window, call, rank);
        access.origin.count = access.result.count = 2;
        access.type = two_words(seconds[i / 2], i % 2);
        access.count = 1 + i % 2;
        REFUSED(access_issue(&access, window->win), MPI_ERR_RMA_RANGE);
        MPI_Type_free(&access.type);
    }
    // Four such steps wrap around to zero, as extents and as strides.
    struct access access = word_access(window, call, rank);
    access.origin.count = access.result.count = access.count = 5;
    access.type = two_words((MPI_Aint)1 << 62, true);
    REFUSED(access_issue(&access, window->win), MPI_ERR_RMA_RANGE);
    MPI_Type_free(&access.type);
    access.count = 1;
    MPI_Type_create_hvector(5, 1, (MPI_Aint)1 << 62, MPI_INT64_T, &access.type);
    MPI_Type_commit(&access.type);
    REFUSED(access_issue(&access, window->win), MPI_ERR_RMA_RANGE);
    MPI_Type_free(&access.type);
}

// The target is the last rank, since only there does a contiguous window end.
static void accesses_outside_the_window(const struct kind *kind)
{
    struct window window = begin(kind);
    int last = world.size - 1;
    MPI_Aint end = window_at(&window, last, window.size);
    const MPI_Aint outside[] = {end - (MPI_Aint)WORD + 1, end, end + (1L << 32), INT64_MAX - 3};
    MPI_Win_lock_all(0, window.win);
    for (enum call call = 0; call < CALL_COUNT; call++) {
        struct access access = word_access(&window, call, last);
        for (int i = 0; i < COUNT_OF(outside); i++) {
            access.disp = outside[i];
            REFUSED(access_issue(&access, window.win), MPI_ERR_RMA_RANGE);
        }
        if (calls[call].is_single)
            continue;
        access = access_of(call, sent, result, 3, MPI_INT64_T, last, end - 2 * (MPI_Aint)WORD);
        REFUSED(access_issue(&access, window.win), MPI_ERR_RMA_RANGE);
        refuse_reaching_types(&window, call, last);
    }
    MPI_Win_unlock_all(window.win);
    finish(&window);
}

// 2^61 units of 8 bytes wrap around to the start. Padding and an empty rank are outside too.
static void displacements_are_scaled_before_the_check(void)
{
    int64_t *own;
    MPI_Win win;
    MPI_Win_allocate(world.rank == 1 ? 0 : 100 * WORD, WORD, MPI_INFO_NULL, MPI_COMM_WORLD, &own,
                     &win);
    CHECK_SERVED(win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_set_name(win, "100%s of it");
    MPI_Win_fence(0, win);
    REFUSED(MPI_Put(sent, 1, MPI_INT64_T, 0, 1L << 61, 1, MPI_INT64_T, win), MPI_ERR_RMA_RANGE);
    if (world.size > 1)
        REFUSED(MPI_Put(sent, 1, MPI_BYTE, 1, 0, 1, MPI_BYTE, win), MPI_ERR_RMA_RANGE);
    REFUSED(MPI_Put(sent, 7, MPI_INT64_T, 0, 97, 7, MPI_INT64_T, win), MPI_ERR_RMA_RANGE);
    char start[64];
    snprintf(start, sizeof start, "rank %d", world.rank);
    static const char *const parts[] = {"shmwin: MPI_Put on window ", "100%s of it", "56", "800"};
    for (int i = 0; i < COUNT_OF(parts); i++)
        check_message_has(parts[i]);
    check_message_has(start);
    CHECK(strstr(last_message, "97") || strstr(last_message, "776"));
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

static void accesses_outside_an_epoch(const struct kind *kind)
{
    struct window window = begin(kind);
    refuse_every_call(&window, world.next);
    refuse_every_call(&window, world.rank);
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        ring_begin(&window, mode);
        if (world.size > 1 && mode != BY_FENCE && mode != BY_LOCK_ALL)
            refuse_every_call(&window, world.rank);
        for (enum call call = RPUT; !mode_is_passive(mode) && call <= RGET_ACCUMULATE; call++) {
            struct access access = word_access(&window, call, world.next);
            REFUSED(access_issue(&access, window.win), MPI_ERR_RMA_SYNC);
        }
        ring_end(&window, mode);
        if (mode == BY_FENCE)
            MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
        refuse_every_call(&window, world.next);
    }
    // A lock shows that the fence before it opened no epoch.
    MPI_Win_fence(0, window.win);
    ring_begin(&window, BY_SHARED_LOCK);
    ring_end(&window, BY_SHARED_LOCK);
    refuse_every_call(&window, world.next);
    finish(&window);
}

static void closing_what_is_not_open(const struct kind *kind)
{
    struct window window = begin(kind);
    MPI_Win win = window.win;
    for (int open = -1; open < MODE_COUNT; open++) {
        check_detail("mode %d", open);
        if (open >= 0)
            ring_begin(&window, (enum mode)open);
        if (open != BY_PSCW) {
            REFUSED(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
            REFUSED(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
            REFUSED(MPI_Win_test(win, &(int){0}), MPI_ERR_RMA_SYNC);
        }
        if (open != BY_LOCK_ALL)
            REFUSED(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
        if (open < BY_SHARED_LOCK || world.size > 1)
            REFUSED(MPI_Win_unlock(world.rank, win), MPI_ERR_RMA_SYNC);
        if (open < BY_LOCK_ALL || (open > BY_LOCK_ALL && world.size > 1)) {
            REFUSED(MPI_Win_flush(world.rank, win), MPI_ERR_RMA_SYNC);
            REFUSED(MPI_Win_flush_local(world.rank, win), MPI_ERR_RMA_SYNC);
        }
        if (open < BY_LOCK_ALL) {
            REFUSED(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC);
            REFUSED(MPI_Win_flush_local_all(win), MPI_ERR_RMA_SYNC);
        }
        CHECK_CLASS(MPI_Win_sync(win), MPI_SUCCESS);
        if (open >= 0)
            ring_end(&window, (enum mode)open);
    }
    finish(&window);
}

static void opening_inside_an_epoch(const struct kind *kind)
{
    struct window window = begin(kind);
    for (enum mode open = 0; open < MODE_COUNT; open++) {
        check_detail("mode %d", open);
        int64_t got = -1;
        ring_begin(&window, open);
        word_get(&window, world.next, 0, &got);
        for (enum mode mode = BY_LOCK_ALL; mode < MODE_COUNT; mode++)
            REFUSED(lock_in_mode(&window, mode, world.next, 0), MPI_ERR_RMA_SYNC);
        REFUSED(start_on(1, &world.next, 0, window.win), MPI_ERR_RMA_SYNC);
        if (!mode_is_passive(open))
            REFUSED(post_to(1, &world.previous, 0, window.win), MPI_ERR_RMA_SYNC);
        if (open != BY_FENCE)
            REFUSED(MPI_Win_fence(0, window.win), MPI_ERR_RMA_SYNC);
        REFUSED(MPI_Win_free(&window.win), MPI_ERR_RMA_SYNC);
        ring_end(&window, open);
        CHECK_EQUAL(got, 0);
    }
    post_to(0, NULL, 0, window.win);
    REFUSED(MPI_Win_fence(0, window.win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_free(&window.win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_wait(window.win), MPI_SUCCESS);
    finish(&window);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function's signature
static void user_function(void *in, void *inout, int *length, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)length, (void)type;
}

static void wrong_ops_and_types_in_atomics(const struct kind *kind)
{
    struct window window = begin(kind);
    MPI_Win win = window.win;
    int to = world.next;
    MPI_Aint at = word_at(&window, to, 0);
    MPI_Op own_op;
    MPI_Op_create(user_function, 1, &own_op);
    MPI_Datatype derived = two_words(WORD, false), twin;
    MPI_Type_dup(MPI_INT64_T, &twin);

    ring_begin(&window, BY_SHARED_LOCK);
    REFUSED(MPI_Fetch_and_op(sent, result, MPI_INT, to, at, own_op, win), MPI_ERR_OP);
    REFUSED(MPI_Fetch_and_op(sent, result, MPI_INT, to, at, MPI_OP_NULL, win), MPI_ERR_OP);
    REFUSED(MPI_Fetch_and_op(sent, result, MPI_INT, to, at, MPI_MAXLOC, win), MPI_ERR_OP);
    REFUSED(MPI_Fetch_and_op(sent, result, MPI_DOUBLE, to, at, MPI_BXOR, win), MPI_ERR_OP);
    REFUSED(MPI_Fetch_and_op(sent, result, MPI_2INT, to, at, MPI_SUM, win), MPI_ERR_OP);
    REFUSED(MPI_Fetch_and_op(sent, result, MPI_C_FLOAT_COMPLEX, to, at, MPI_MAX, win), MPI_ERR_OP);
    REFUSED(MPI_Fetch_and_op(sent, result, derived, to, at, MPI_SUM, win), MPI_ERR_TYPE);
    const MPI_Datatype unswappable[] = {MPI_FLOAT, MPI_DOUBLE, MPI_C_FLOAT_COMPLEX, MPI_2INT,
                                        derived,   twin,       MPI_DATATYPE_NULL};
    for (int i = 0; unswappable[i] != MPI_DATATYPE_NULL; i++)
        REFUSED(MPI_Compare_and_swap(sent, &(int64_t){0}, result, unswappable[i], to, at, win),
                MPI_ERR_TYPE);
    ring_end(&window, BY_SHARED_LOCK);

    MPI_Op_free(&own_op);
    MPI_Type_free(&derived);
    MPI_Type_free(&twin);
    finish(&window);
}

static void data_longer_than_its_buffer(const struct kind *kind)
{
    struct window window = begin(kind);
    ring_begin(&window, BY_LOCK_ALL);
    for (enum call call = 0; call < FETCH_AND_OP; call++) {
        struct access access = word_access(&window, call, world.next);
        access.origin.count = access.result.count = 2;
        if (calls[call].sends)
            REFUSED(access_issue(&access, window.win), MPI_ERR_TRUNCATE);
        access.count = 2;
        access.result.count = 1;
        if (calls[call].fetches)
            REFUSED(access_issue(&access, window.win), MPI_ERR_TRUNCATE);
    }
    struct access access = word_access(&window, GET_ACCUMULATE, world.next);
    access.result.count = -1;
    REFUSED(access_issue(&access, window.win), MPI_ERR_COUNT);
    access.result = (struct local_side){result, 1, MPI_DATATYPE_NULL};
    REFUSED(access_issue(&access, window.win), MPI_ERR_TYPE);
    ring_end(&window, BY_LOCK_ALL);
    finish(&window);
}

static void wrong_ranks_and_flavors(const struct kind *kind)
{
    struct window window = begin(kind);
    const int ranks[] = {world.size, INT_MAX, MPI_ANY_SOURCE, INT_MIN};
    ring_begin(&window, BY_LOCK_ALL);
    for (int i = 0; i < COUNT_OF(ranks); i++) {
        REFUSED(MPI_Win_flush(ranks[i], window.win), MPI_ERR_RANK);
        REFUSED(MPI_Win_flush_local(ranks[i], window.win), MPI_ERR_RANK);
    }
    ring_end(&window, BY_LOCK_ALL);
    if (kind->flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        REFUSED(MPI_Win_shared_query(window.win, 0, &(MPI_Aint){0}, &(int){0}, &(void *){0}),
                MPI_ERR_RMA_FLAVOR);
    } else {
        REFUSED(MPI_Win_attach(window.win, sent, WORD), MPI_ERR_RMA_FLAVOR);
        REFUSED(MPI_Win_detach(window.win, window.base), MPI_ERR_RMA_FLAVOR);
    }
    finish(&window);
}

// The member comes first in the group, so that a half-done post or start would leave a trace.
static void groups_with_strangers(const struct kind *kind)
{
    struct window window = window_open_on(MPI_COMM_SELF, kind, WORD);
    MPI_Win win = window.win;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    const int ranks[] = {world.rank, world.next};
    REFUSED(post_to(2, ranks, 0, win), MPI_ERR_GROUP);
    REFUSED(start_on(2, ranks, 0, win), MPI_ERR_GROUP);
    REFUSED(MPI_Win_post(MPI_GROUP_NULL, 0, win), MPI_ERR_GROUP);
    REFUSED(MPI_Win_start(MPI_GROUP_NULL, 0, win), MPI_ERR_GROUP);

    int over = -1;
    CHECK_CLASS(post_to(1, ranks, 0, win), MPI_SUCCESS);
    CHECK(MPI_Win_test(win, &over) == MPI_SUCCESS && !over);
    CHECK_CLASS(start_on(1, ranks, 0, win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_complete(win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_wait(win), MPI_SUCCESS);
    window_close(&window);
}

static int try_shared(MPI_Aint size, int unit)
{
    void *base;
    MPI_Win win;
    int code = MPI_Win_allocate_shared(size, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    CHECK(win == MPI_WIN_NULL);
    return code;
}

// One rank's bad argument is an error on all. Open MPI passes the class on for this flavor only.
static void impossible_windows(void)
{
    bool is_culprit = world.next == 0;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_CLASS(try_shared(8, is_culprit ? 0 : 1), MPI_ERR_DISP);
    CHECK_CLASS(try_shared(8, is_culprit ? -4 : 1), MPI_ERR_DISP);
    CHECK_CLASS(try_shared(is_culprit ? (MPI_Aint)1 << 56 : 8, 1), MPI_ERR_NO_MEM);
    // The sum of these sizes wraps around to a small number.
    int error_class;
    MPI_Error_class(try_shared(world.rank < 2 ? INT64_MAX : 8, 1), &error_class);
    CHECK(error_class == MPI_ERR_SIZE || error_class == MPI_ERR_NO_MEM);

    MPI_Win win;
    CHECK_CLASS(MPI_Win_allocate(is_culprit ? INT64_MAX : 8, 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                                 &(void *){0}, &win),
                MPI_ERR_WIN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    struct window window = begin(kind_named("shared"));
    finish(&window);
}

// Where the memory is mapped, the copy itself faults, as it does in Open MPI's own component.
static void null_buffers_for_private_memory(void)
{
    const char *const names[] = {"create_heap", "dynamic_heap"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        struct window window = begin(kind_named(names[i]));
        ring_begin(&window, BY_LOCK_ALL);
        for (enum call call = 0; call < COMPARE_AND_SWAP; call++) {
            struct access access = word_access(&window, call, world.next);
            *(calls[call].fetches ? &access.result.at : &access.origin.at) = NULL;
            REFUSED(access_issue(&access, window.win), MPI_ERR_BUFFER);
            check_message_has("NULL");
        }
        ring_end(&window, BY_LOCK_ALL);
        finish(&window);
    }
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(accesses_outside_the_window);
    RUN(displacements_are_scaled_before_the_check);
    RUN_ON_KINDS(accesses_outside_an_epoch);
    RUN_ON_KINDS(closing_what_is_not_open);
    RUN_ON_KINDS(opening_inside_an_epoch);
    RUN_ON_KINDS(wrong_ops_and_types_in_atomics);
    RUN_ON_KINDS(data_longer_than_its_buffer);
    RUN_ON_KINDS(wrong_ranks_and_flavors);
    if (world.size >= 2) {
        RUN_ON_KINDS(groups_with_strangers);
        RUN(null_buffers_for_private_memory);
    }
    RUN(impossible_windows);
    return suite_finish();
}
