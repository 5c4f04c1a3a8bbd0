// What the communication calls move, and what they leave alone.
#include <stdlib.h>
#include <string.h>

#include "tests/core/support/random.h"
#include "tests/mpi/support/access.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

static char *pattern_of(int rank, size_t bytes)
{
    char *pattern = check_calloc(bytes + WORD, 1);
    struct rng rng = {(uint64_t)rank};
    for (size_t i = 0; i < bytes; i += WORD)
        memcpy(pattern + i, &(uint64_t){rng_next(&rng)}, WORD);
    return pattern;
}

static void every_call_in_every_mode(const struct kind *kind)
{
    struct window window = words_open(kind, CALL_COUNT);
    volatile int64_t *own = own_words(&window);
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        int64_t sent = 100 + world.rank, old = 1000 + world.next, results[CALL_COUNT] = {0};
        for (int i = 0; i < CALL_COUNT; i++)
            own[i] = 1000 + world.rank;
        ring_begin(&window, mode);
        for (enum call call = 0; call < CALL_COUNT; call++) {
            struct access access = access_of(call, &sent, &results[call], 1, MPI_INT64_T,
                                             world.next, word_at(&window, world.next, (int)call));
            access.compare = &old;
            if (mode_is_passive(mode) || !calls[call].has_request)
                access_issue(&access, window.win);
        }
        ring_end(&window, mode);

        for (enum call call = 0; call < CALL_COUNT; call++) {
            if (!mode_is_passive(mode) && calls[call].has_request)
                continue;
            check_detail("%s in mode %d", calls[call].name, mode);
            int64_t kept = calls[call].takes_op || !calls[call].sends ? 1000 + world.rank : 0;
            CHECK_EQUAL(own[call], kept + (calls[call].sends ? 100 + world.previous : 0));
            CHECK_EQUAL(results[call], calls[call].fetches ? old : 0);
        }
    }
    window_close(&window);
}

// Every size to 130 bytes, then each power of two with its neighbours.
static size_t size_after(size_t size)
{
    bool is_above_power = ((size - 1) & (size - 2)) == 0;
    return size == 130 ? 255 : size > 130 && is_above_power ? 2 * size - 3 : size + 1;
}

// The pieces lie a few bytes apart, at changing alignments on both sides.
static void move_pieces(const struct window *window, enum call call, char *local, char *expected,
                        const char *source)
{
    size_t offset = 0;
    for (size_t size = 0; offset + size + 8 < window->size; size = size_after(size)) {
        size_t shifted = offset + size % 3;
        struct access access =
            access_of(call, local + shifted, local + shifted, (int)size, MPI_BYTE, world.next,
                      window_at(window, world.next, offset));
        access_issue(&access, window->win);
        if (call == PUT)
            memcpy(expected + offset, source + shifted, size);
        else
            memcpy(expected + shifted, source + offset, size);
        offset += size + 3;
    }
}

static void every_size_and_alignment(const struct kind *kind)
{
    struct window window = window_open(kind, BORROWED_BYTES);
    size_t bytes = window.size;
    char *own = pattern_of(world.rank, bytes), *previous = pattern_of(world.previous, bytes);
    char *next = pattern_of(world.next, bytes);
    char *expected = check_calloc(bytes, 1), *got = check_calloc(bytes, 1);

    ring_begin(&window, BY_FENCE);
    move_pieces(&window, PUT, own, expected, previous);
    ring_end(&window, BY_FENCE);
    CHECK_BYTES(window.base, expected, bytes);

    memcpy(window.base, own, bytes);
    memset(expected, 0, bytes);
    ring_begin(&window, BY_FENCE);
    move_pieces(&window, GET, got, expected, next);
    ring_end(&window, BY_FENCE);
    CHECK_BYTES(got, expected, bytes);

    free(own);
    free(previous);
    free(next);
    free(expected);
    free(got);
    window_close(&window);
}

// Large enough for streaming stores, and for many times what a queue holds.
static void large_transfers(void)
{
    enum { BYTES = (40 << 20) + 13, OFFSET = 5, COUNT = BYTES - OFFSET };
    static const char *const names[] = {"allocate", "create_heap"};
    char *own = pattern_of(world.rank, BYTES), *previous = pattern_of(world.previous, BYTES);
    char *got = check_calloc(BYTES, 1);
    for (int i = 0; i < COUNT_OF(names); i++) {
        check_detail("%s", names[i]);
        struct window window = window_open(kind_named(names[i]), BYTES);
        MPI_Aint disp = window_at(&window, world.next, OFFSET);
        MPI_Win_fence(0, window.win);
        MPI_Put(own, COUNT, MPI_BYTE, world.next, disp, COUNT, MPI_BYTE, window.win);
        MPI_Win_fence(0, window.win);
        CHECK_FILLED(window.base, 0, OFFSET);
        CHECK_BYTES((char *)window.base + OFFSET, previous, COUNT);

        memset(got, 0, BYTES);
        MPI_Get(got + 1, COUNT, MPI_BYTE, world.next, disp, COUNT, MPI_BYTE, window.win);
        MPI_Win_fence(0, window.win);
        CHECK_BYTES(got + 1, own, COUNT);

        MPI_Get_accumulate(own, COUNT, MPI_BYTE, got, COUNT, MPI_BYTE, world.next, disp, COUNT,
                           MPI_BYTE, MPI_BXOR, window.win);
        MPI_Win_fence(0, window.win);
        CHECK_BYTES(got, own, COUNT);
        CHECK_FILLED(window.base, 0, BYTES);
        window_close(&window);
    }
    free(own);
    free(previous);
    free(got);
}

static void everyone_reaches_everyone(const struct kind *kind)
{
    struct window window = words_open(kind, world.size);
    int64_t *sent = check_calloc((size_t)world.size, WORD);
    int64_t *got = check_calloc((size_t)world.size, WORD);
    MPI_Win_fence(0, window.win);
    for (int rank = 0; rank < world.size; rank++) {
        sent[rank] = 1000 * world.rank + rank + 1;
        word_put(&window, rank, world.rank, &sent[rank]);
    }
    MPI_Win_fence(0, window.win);
    for (int rank = 0; rank < world.size; rank++) {
        CHECK_EQUAL(own_words(&window)[rank], 1000 * rank + world.rank + 1);
        word_get(&window, rank, world.rank, &got[rank]);
    }
    MPI_Win_fence(0, window.win);
    CHECK_BYTES(got, sent, (size_t)world.size * WORD);
    free(sent);
    free(got);
    window_close(&window);
}

static void empty_operations_do_nothing(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    MPI_Datatype nothing;
    MPI_Type_contiguous(0, MPI_INT64_T, &nothing);
    MPI_Type_commit(&nothing);
    int64_t sent = 7, result = 8;
    MPI_Aint start = word_at(&window, world.next, 0);
    MPI_Aint end = window_at(&window, world.next, window.size);

    ring_begin(&window, BY_SHARED_LOCK);
    for (enum call call = 0; call < CALL_COUNT; call++) {
        const struct access accesses[] = {
            access_of(call, &sent, &result, 1, MPI_INT64_T, MPI_PROC_NULL, 0),
            access_of(call, NULL, NULL, 0, MPI_INT64_T, world.next, start),
            access_of(call, &sent, &result, 0, MPI_INT64_T, world.next, end),
            access_of(call, &sent, &result, 3, nothing, world.next, start),
        };
        int count = calls[call].is_single ? 1 : COUNT_OF(accesses) - calls[call].takes_op;
        for (int i = 0; i < count; i++)
            access_issue(&accesses[i], window.win);
    }
    MPI_Win_flush(MPI_PROC_NULL, window.win);
    MPI_Win_flush_local(MPI_PROC_NULL, window.win);
    ring_end(&window, BY_SHARED_LOCK);
    CHECK_EQUAL(result, 8);
    CHECK_EQUAL(own_words(&window)[0], 0);
    MPI_Type_free(&nothing);
    window_close(&window);
}

static void data_may_be_shorter_than_its_buffer(const struct kind *kind)
{
    struct window window = words_open(kind, 12);
    int64_t sent[4] = {1, 2, 3, 4}, got[4] = {9, 9, 9, 9};
    own_words(&window)[8] = 5;
    own_words(&window)[9] = 6;
    ring_begin(&window, BY_FENCE);
    MPI_Put(sent, 1, MPI_INT64_T, world.next, word_at(&window, world.next, 0), 4, MPI_INT64_T,
            window.win);
    MPI_Accumulate(sent, 3, MPI_INT64_T, world.next, word_at(&window, world.next, 4), 4,
                   MPI_INT64_T, MPI_SUM, window.win);
    MPI_Get(got, 4, MPI_INT64_T, world.next, word_at(&window, world.next, 8), 1, MPI_INT64_T,
            window.win);
    ring_end(&window, BY_FENCE);
    CHECK_BYTES(window.base, ((int64_t[]){1, 0, 0, 0, 1, 2, 3, 0}), 8 * WORD);
    CHECK_BYTES(got, ((int64_t[]){5, 9, 9, 9}), sizeof got);
    window_close(&window);
}

struct record {
    char tag;
    double weight;
    short code[3];
};

static MPI_Datatype record_type(const MPI_Aint offsets[3], MPI_Aint extent)
{
    MPI_Datatype members, type;
    MPI_Type_create_struct(3, (int[]){1, 1, 3}, offsets,
                           (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT}, &members);
    MPI_Type_create_resized(members, 0, extent, &type);
    MPI_Type_free(&members);
    MPI_Type_commit(&type);
    return type;
}

static void mixed_structs_change_layout(const struct kind *kind)
{
    enum { RECORDS = 50, WEIGHT = 7, TAG = 0, CODE = 1, PACKED = 16 };
    struct record sent[RECORDS], got[RECORDS];
    char expected[RECORDS][PACKED] = {{0}};
    memset(sent, 0x11, sizeof sent);
    memset(got, 0x11, sizeof got);
    for (int i = 0; i < RECORDS; i++) {
        sent[i].tag = expected[i][TAG] = (char)i;
        sent[i].weight = i / 3.0;
        sent[i].code[1] = (short)-i;
        memcpy(&expected[i][WEIGHT], &sent[i].weight, sizeof sent[i].weight);
        memcpy(&expected[i][CODE], sent[i].code, sizeof sent[i].code);
    }
    MPI_Datatype packed = record_type((MPI_Aint[]){TAG, WEIGHT, CODE}, PACKED);
    MPI_Datatype padded =
        record_type((MPI_Aint[]){0, offsetof(struct record, weight), offsetof(struct record, code)},
                    sizeof *sent);

    struct window window = window_open(kind, sizeof expected);
    MPI_Aint disp = window_at(&window, world.next, 0);
    MPI_Win_fence(0, window.win);
    MPI_Put(sent, RECORDS, padded, world.next, disp, RECORDS, packed, window.win);
    MPI_Win_fence(0, window.win);
    CHECK_BYTES(window.base, expected, sizeof expected);
    MPI_Get(got, RECORDS, padded, world.next, disp, RECORDS, packed, window.win);
    MPI_Win_fence(0, window.win);
    CHECK_BYTES(got, sent, sizeof sent);
    MPI_Type_free(&packed);
    MPI_Type_free(&padded);
    window_close(&window);
}

static MPI_Datatype absolute_type(int count, int64_t *const *words)
{
    MPI_Aint addresses[2];
    MPI_Datatype type;
    for (int i = 0; i < count; i++)
        MPI_Get_address(words[i], &addresses[i]);
    MPI_Type_create_hindexed_block(count, 1, addresses, MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    return type;
}

static void origin_may_be_mpi_bottom(const struct kind *kind)
{
    static int64_t far_sent = 4, far_got;
    for (int count = 1; count <= 2; count++) {
        int64_t near_sent = 3, near_got = 0;
        far_got = 0;
        MPI_Datatype sent = absolute_type(count, (int64_t *[]){&near_sent, &far_sent});
        MPI_Datatype got = absolute_type(count, (int64_t *[]){&near_got, &far_got});
        struct window window = words_open(kind, 2);
        MPI_Aint disp = word_at(&window, world.next, 0);
        MPI_Win_fence(0, window.win);
        MPI_Put(MPI_BOTTOM, 1, sent, world.next, disp, count, MPI_INT64_T, window.win);
        MPI_Win_fence(0, window.win);
        MPI_Get_accumulate(MPI_BOTTOM, 1, sent, MPI_BOTTOM, 1, got, world.next, disp, count,
                           MPI_INT64_T, MPI_PROD, window.win);
        MPI_Win_fence(0, window.win);
        CHECK(near_got == 3 && far_got == (count == 2 ? 4 : 0));
        MPI_Get(MPI_BOTTOM, 1, got, world.next, disp, count, MPI_INT64_T, window.win);
        MPI_Win_fence(0, window.win);
        CHECK(near_got == 9 && far_got == (count == 2 ? 16 : 0));
        MPI_Type_free(&sent);
        MPI_Type_free(&got);
        window_close(&window);
    }
}

static void distributed_array_as_target(const struct kind *kind)
{
    enum { ROWS = 6, COLUMNS = 10 };
    // The last of 2 x 2 processes: the lower rows, and every other pair of columns.
    MPI_Datatype type;
    MPI_Type_create_darray(
        4, 3, 2, (int[]){ROWS, COLUMNS}, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC},
        (int[]){MPI_DISTRIBUTE_DFLT_DARG, 2}, (int[]){2, 2}, MPI_ORDER_C, MPI_INT, &type);
    MPI_Type_commit(&type);
    int sent[ROWS * COLUMNS], expected[ROWS][COLUMNS] = {{0}}, count = 0;
    for (int row = ROWS / 2; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            if (column / 2 % 2) {
                expected[row][column] = sent[count] = count + 1;
                count++;
            }
    struct window window = window_open(kind, sizeof expected);
    ring_begin(&window, BY_FENCE);
    MPI_Accumulate(sent, count, MPI_INT, world.next, window_at(&window, world.next, 0), 1, type,
                   MPI_SUM, window.win);
    ring_end(&window, BY_FENCE);
    CHECK_BYTES(window.base, expected, sizeof expected);
    MPI_Type_free(&type);
    window_close(&window);
}

static void origin_may_lie_in_the_window(const struct kind *kind)
{
    enum { COUNT = 700 };
    struct window window = words_open(kind, 3 * COUNT);
    int64_t *own = window.base;
    for (int i = 0; i < COUNT; i++)
        own[i] = world.rank + i;
    ring_begin(&window, BY_FENCE);
    MPI_Put(own, COUNT, MPI_INT64_T, world.next, word_at(&window, world.next, COUNT), COUNT,
            MPI_INT64_T, window.win);
    MPI_Get(&own[2L * COUNT], COUNT, MPI_INT64_T, world.next, word_at(&window, world.next, 0),
            COUNT, MPI_INT64_T, window.win);
    ring_end(&window, BY_FENCE);
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQUAL(own[COUNT + i], world.previous + i);
        CHECK_EQUAL(own[2 * COUNT + i], world.next + i);
    }
    window_close(&window);
}

// Their result is undefined, but they may not fail, and each byte comes from one of them.
static void conflicting_puts_are_no_error(const struct kind *kind)
{
    enum { BYTES = 3000 };
    char sent[BYTES], got[BYTES];
    memset(sent, world.rank + 1, BYTES);
    struct window window = window_open(kind, BYTES);
    MPI_Aint disp = window_at(&window, 0, 0);
    MPI_Win_fence(0, window.win);
    MPI_Put(sent, BYTES, MPI_BYTE, 0, disp, BYTES, MPI_BYTE, window.win);
    MPI_Get(got, BYTES, MPI_BYTE, 0, disp, BYTES, MPI_BYTE, window.win);
    MPI_Win_fence(0, window.win);
    const char *own = window.base;
    for (int i = 0; world.rank == 0 && i < BYTES; i++)
        CHECK(own[i] >= 1 && own[i] <= world.size);
    window_close(&window);
}

enum { REQUESTS = 12 };

// Returns how many of the requests it completed.
static int complete_some(int way, MPI_Request *requests)
{
    int done = 0, index, indices[REQUESTS];
    if (way == 0) {
        MPI_Waitany(REQUESTS, requests, &index, MPI_STATUS_IGNORE);
        CHECK(index != MPI_UNDEFINED);
        return 1;
    }
    if (way == 1) {
        MPI_Testsome(REQUESTS, requests, &done, indices, MPI_STATUSES_IGNORE);
        CHECK(done != MPI_UNDEFINED);
        return done;
    }
    MPI_Testall(REQUESTS, requests, &done, MPI_STATUSES_IGNORE);
    return done ? REQUESTS : 0;
}

static void requests_complete_locally(const struct kind *kind)
{
    struct window window = words_open(kind, REQUESTS);
    for (int way = 0; way < 3; way++) {
        int64_t buffers[REQUESTS], one = 1;
        MPI_Request requests[REQUESTS];
        for (int i = 0; i < REQUESTS; i++) {
            own_words(&window)[i] = 50 + i;
            buffers[i] = 7;
        }
        ring_begin(&window, BY_LOCK_ALL);
        for (int i = 0; i < REQUESTS; i += 4) {
            int to = world.next;
            MPI_Datatype type = MPI_INT64_T;
            MPI_Win win = window.win;
            MPI_Rput(&buffers[i], 1, type, to, word_at(&window, to, i), 1, type, win, &requests[i]);
            MPI_Raccumulate(&buffers[i + 1], 1, type, to, word_at(&window, to, i + 1), 1, type,
                            MPI_SUM, win, &requests[i + 1]);
            MPI_Rget(&buffers[i + 2], 1, type, to, word_at(&window, to, i + 2), 1, type, win,
                     &requests[i + 2]);
            MPI_Rget_accumulate(&one, 1, type, &buffers[i + 3], 1, type, to,
                                word_at(&window, to, i + 3), 1, type, MPI_SUM, win,
                                &requests[i + 3]);
        }
        for (int done = 0; done < REQUESTS;)
            done += complete_some(way, requests);
        for (int i = 0; i < REQUESTS; i++) {
            CHECK(requests[i] == MPI_REQUEST_NULL);
            CHECK_EQUAL(buffers[i], i % 4 < 2 ? 7 : 50 + i);
            ((volatile int64_t *)buffers)[i] = -1;
        }
        ring_end(&window, BY_LOCK_ALL);
        for (int i = 0; i < REQUESTS; i += 4)
            CHECK_BYTES((int64_t *)window.base + i, ((int64_t[]){7, 58 + i, 52 + i, 54 + i}),
                        4 * WORD);
    }
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(every_call_in_every_mode);
    RUN_ON_KINDS(every_size_and_alignment);
    RUN_ON_KINDS(everyone_reaches_everyone);
    RUN_ON_KINDS(empty_operations_do_nothing);
    RUN_ON_KINDS(data_may_be_shorter_than_its_buffer);
    RUN_ON_KINDS(mixed_structs_change_layout);
    RUN_ON_KINDS(origin_may_be_mpi_bottom);
    RUN_ON_KINDS(distributed_array_as_target);
    RUN_ON_KINDS(origin_may_lie_in_the_window);
    RUN_ON_KINDS(conflicting_puts_are_no_error);
    RUN_ON_KINDS(requests_complete_locally);
    if (world.size == 2)
        RUN(large_transfers);
    return suite_finish();
}
