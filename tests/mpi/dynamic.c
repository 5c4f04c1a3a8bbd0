// Attaching and detaching.
#include <stdlib.h>
#include <string.h>

#include "tests/core/support/random.h"
#include "tests/mpi/support/capture.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

static MPI_Win create_dynamic(const char *hints)
{
    MPI_Win win;
    MPI_Info info = hints_create(hints);
    MPI_Win_create_dynamic(info, MPI_COMM_WORLD, &win);
    MPI_Info_free(&info);
    CHECK_SERVED(win);
    CHECK(getenv("SHMWIN_TEST_STOCK") ||
          strstr(hint_of_window(win, "shmwin_route").value, "per_region"));
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    return win;
}

// Gives an address to the previous rank and returns the next rank's.
static MPI_Aint pass_address(const void *own)
{
    MPI_Aint address;
    MPI_Get_address(own, &address);
    MPI_Sendrecv_replace(&address, 1, MPI_AINT, world.previous, 0, world.next, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    return address;
}

static int put_to_next(int64_t value, MPI_Aint address, MPI_Win win)
{
    int code = MPI_Put(&value, 1, MPI_INT64_T, world.next, address, 1, MPI_INT64_T, win);
    CHECK_CLASS(MPI_Win_flush(world.next, win), MPI_SUCCESS);
    return code;
}

static void check_not_attached(MPI_Aint address, MPI_Win win)
{
    int64_t value = -1;
    capture_begin();
    int code = MPI_Put(&value, 1, MPI_INT64_T, world.next, address, 1, MPI_INT64_T, win);
    capture_end();
    CHECK_CLASS(code, MPI_ERR_RMA_RANGE);
}

enum { REGIONS = 100000 };

// Region i is word 2i. The steps are prime to REGIONS, so each loop visits all in a scattered
// order.
static void use_many_regions(enum memory memory, size_t attach_step)
{
    struct buffer buffer = buffer_open(memory, 2 * WORD * REGIONS, MPI_COMM_WORLD);
    int64_t *own = (int64_t *)(void *)buffer.base;
    memset(own, 0, buffer.size);
    MPI_Win win = create_dynamic(NULL);
    for (size_t i = 0; i < REGIONS; i++)
        CHECK_CLASS(MPI_Win_attach(win, &own[2 * (i * attach_step % REGIONS)], WORD), MPI_SUCCESS);
    for (size_t i = 0; i < REGIONS; i++)
        if (i * 7919 % REGIONS % 10 == 3)
            CHECK_CLASS(MPI_Win_detach(win, &own[2 * (i * 7919 % REGIONS)]), MPI_SUCCESS);
    MPI_Aint start = pass_address(own);

    static const int64_t one = 1;
    MPI_Win_lock_all(0, win);
    for (MPI_Aint i = 0; i < REGIONS; i++) {
        MPI_Aint region = i * 4099 % REGIONS, address = start + 2 * region * (MPI_Aint)WORD;
        if (region % 10 != 3)
            CHECK_CLASS(MPI_Accumulate(&one, 1, MPI_INT64_T, world.next, address, 1, MPI_INT64_T,
                                       MPI_SUM, win),
                        MPI_SUCCESS);
        if (region % 2000 == 3 || region % 2000 == 4)
            check_not_attached(address + (region % 2 ? 0 : 1), win);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    for (int i = 0; i < 2 * REGIONS; i++)
        CHECK_EQUAL(own[i], i % 2 == 0 && i / 2 % 10 != 3);
    buffer_close(&buffer);
}

static void a_hundred_thousand_regions(void)
{
    use_many_regions(MEMORY_HEAP, 1);
    use_many_regions(MEMORY_ALLOC_MEM, 30011);
}

// Attach and detach are local, so ranks may call them a different number of times.
static void overlapping_and_unknown_regions_are_refused(void)
{
    static char memory[400];
    static const struct {
        int start, size;
    } clashes[] = {{100, 100}, {100, 1}, {199, 50}, {50, 51}, {120, 10}, {0, 400}};
    MPI_Win win = create_dynamic(NULL);
    CHECK_CLASS(MPI_Win_attach(win, memory + 100, 100), MPI_SUCCESS);
    for (int i = 0; i < COUNT_OF(clashes); i++)
        CHECK_CLASS(MPI_Win_attach(win, memory + clashes[i].start, clashes[i].size),
                    MPI_ERR_RMA_ATTACH);
    CHECK_CLASS(MPI_Win_attach(win, memory + 300, -1), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_detach(win, memory + 101), MPI_ERR_BASE);
    CHECK_CLASS(MPI_Win_detach(win, memory), MPI_ERR_BASE);
    for (int round = 0; round <= world.rank; round++)
        for (int start = 0; start <= 200; start += 200) {
            CHECK_CLASS(MPI_Win_attach(win, memory + start, 100), MPI_SUCCESS);
            CHECK_CLASS(MPI_Win_detach(win, memory + start), MPI_SUCCESS);
        }
    CHECK_CLASS(MPI_Win_detach(win, memory + 200), MPI_ERR_BASE);

    MPI_Win_lock_all(0, win);
    CHECK_CLASS(put_to_next(-1, pass_address(memory + 192), win), MPI_SUCCESS);
    check_not_attached(pass_address(memory + 200), win);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    CHECK_FILLED(memory + 192, 0xff, WORD);
}

// Peers must notice that an address they have used is gone, shorter, or on other pages.
static void peers_see_every_change(const struct kind *kind)
{
    if (kind->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return;
    MPI_Win win = create_dynamic(kind->hints);
    MPI_Win_lock_all(0, win);
    for (size_t round = 1; round <= 6; round++) {
        struct buffer buffer = buffer_open(kind->memory, 40000, MPI_COMM_WORLD);
        size_t size = round % 2 ? 40000 : 24000;
        int64_t *last = (int64_t *)(void *)(buffer.base + size) - 1;
        int64_t *middle = last - 1500;
        CHECK_CLASS(MPI_Win_attach(win, buffer.base, (MPI_Aint)size), MPI_SUCCESS);
        MPI_Aint next_last = pass_address(last), next_middle = pass_address(middle);
        CHECK_CLASS(put_to_next((int64_t)round, next_last, win), MPI_SUCCESS);
        check_not_attached(next_last + 1, win);
        CHECK_CLASS(put_to_next(-(int64_t)round, next_middle, win), MPI_SUCCESS);
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK_CLASS(MPI_Win_detach(win, buffer.base), MPI_SUCCESS);
        MPI_Barrier(MPI_COMM_WORLD);
        check_not_attached(next_middle, win);
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK(*last == (int64_t)round && *middle == -(int64_t)round);
        buffer_close(&buffer);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

// The target buffer must lie in attached memory; the gaps of its type need not.
static void one_type_spans_several_regions(void)
{
    int64_t on_stack[2] = {0}, *shareable = pool_alloc(WORD), sent[3] = {1, 2, 3}, got[3] = {0};
    MPI_Win win = create_dynamic(NULL);
    int64_t *const words[] = {&on_stack[0], shareable, &on_stack[1]};
    MPI_Aint addresses[3];
    for (int i = 0; i < 3; i++) {
        *words[i] = 0;
        if (i < 2)
            CHECK_CLASS(MPI_Win_attach(win, words[i], WORD), MPI_SUCCESS);
        addresses[i] = pass_address(words[i]);
    }
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(3, 1, addresses, MPI_INT64_T, &type);
    MPI_Type_commit(&type);

    MPI_Win_fence(0, win);
    CHECK_CLASS(MPI_Put(sent, 3, MPI_INT64_T, world.next, 0, 1, type, win), MPI_ERR_RMA_RANGE);
    MPI_Win_fence(0, win);
    CHECK(on_stack[0] == 0 && *shareable == 0 && on_stack[1] == 0);
    CHECK_CLASS(MPI_Win_attach(win, words[2], WORD), MPI_SUCCESS);
    MPI_Win_fence(0, win);
    CHECK_CLASS(MPI_Put(sent, 3, MPI_INT64_T, world.next, 0, 1, type, win), MPI_SUCCESS);
    MPI_Win_fence(0, win);
    CHECK_CLASS(MPI_Get_accumulate(sent, 3, MPI_INT64_T, got, 3, MPI_INT64_T, world.next, 0, 1,
                                   type, MPI_SUM, win),
                MPI_SUCCESS);
    MPI_Win_fence(0, win);
    CHECK_BYTES(got, sent, sizeof got);
    CHECK(on_stack[0] == 2 && *shareable == 4 && on_stack[1] == 6);
    MPI_Type_free(&type);
    MPI_Win_free(&win);
    MPI_Free_mem(shareable);
}

// Each rank looks up one lasting region while its owner keeps reshaping the table around it.
static void lookups_survive_concurrent_changes(void)
{
    enum { SLOTS = 256, LASTING = 100 };
    int64_t slots[SLOTS] = {0}, steps = 0;
    bool attached[SLOTS] = {0};
    struct rng rng = {(uint64_t)world.rank};
    MPI_Win win = create_dynamic(NULL);
    CHECK_CLASS(MPI_Win_attach(win, &slots[LASTING], WORD), MPI_SUCCESS);
    MPI_Aint address = pass_address(&slots[LASTING]);
    static const int64_t one = 1;
    MPI_Win_lock_all(0, win);
    for (double deadline = MPI_Wtime() + 0.2; steps == 0 || MPI_Wtime() < deadline; steps++) {
        size_t i = (LASTING + 1 + rng_below(&rng, SLOTS - 1)) % SLOTS;
        attached[i] = !attached[i];
        CHECK_CLASS(attached[i] ? MPI_Win_attach(win, &slots[i], WORD)
                                : MPI_Win_detach(win, &slots[i]),
                    MPI_SUCCESS);
        CHECK_CLASS(
            MPI_Accumulate(&one, 1, MPI_INT64_T, world.next, address, 1, MPI_INT64_T, MPI_SUM, win),
            MPI_SUCCESS);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    CHECK_EQUAL(sum_of_all(slots[LASTING]), sum_of_all(steps));
}

// All ranks push nodes of their own onto one list, whose head is on rank 0. A link is a node's
// address and its rank in one word.
static void ranks_build_a_linked_list(void)
{
    enum { NODES = 20 };
    int64_t head = 0, *nodes[NODES];
    MPI_Win win = create_dynamic(NULL);
    MPI_Aint head_address;
    CHECK_CLASS(MPI_Win_attach(win, &head, WORD), MPI_SUCCESS);
    MPI_Get_address(&head, &head_address);
    MPI_Bcast(&head_address, 1, MPI_AINT, 0, MPI_COMM_WORLD);
    MPI_Win_set_errhandler(win, MPI_ERRORS_ARE_FATAL);

    MPI_Win_lock_all(0, win);
    for (int i = 0; i < NODES; i++) {
        if (i % 2)
            nodes[i] = pool_alloc(WORD);
        else
            nodes[i] = check_calloc(1, WORD);
        MPI_Win_attach(win, nodes[i], WORD);
        int64_t link = (int64_t)nodes[i] * world.size + world.rank, older = 0;
        MPI_Fetch_and_op(&link, &older, MPI_INT64_T, 0, head_address, MPI_REPLACE, win);
        MPI_Win_flush(0, win);
        *nodes[i] = older;
    }
    MPI_Win_sync(win);
    MPI_Barrier(MPI_COMM_WORLD);
    int length = -1;
    for (int64_t link = head_address * world.size; link; length++) {
        int rank = (int)(link % world.size);
        MPI_Get(&link, 1, MPI_INT64_T, rank, link / world.size, 1, MPI_INT64_T, win);
        MPI_Win_flush_local(rank, win);
    }
    CHECK_EQUAL(length, NODES * world.size);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    for (int i = 0; i < NODES; i += 2) {
        free(nodes[i]);
        MPI_Free_mem(nodes[i + 1]);
    }
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    if (world.size <= 2)
        RUN(a_hundred_thousand_regions);
    RUN(overlapping_and_unknown_regions_are_refused);
    RUN_ON_KINDS(peers_see_every_change);
    RUN(one_type_spans_several_regions);
    RUN(lookups_survive_concurrent_changes);
    RUN(ranks_build_a_linked_list);
    return suite_finish();
}
