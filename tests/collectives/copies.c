// MPI_Bcast and MPI_Allgather: every size and root, and ranks that pass unlike datatypes.
#include "tests/collectives/served.h"
#include "tests/mpi/model/typemap.h"

#include <string.h>

enum { GUARD = 64, UNTOUCHED = 0x5a, AREA = 2 * MOST_REACH };

// Around the sizes of a slot, a piece and a buffer.
static const int sizes[] = {1, 48, 49, 495, 4099, 32768, 32769, 300001};

static MPI_Comm comm;

static unsigned char *filled(size_t bytes)
{
    return memset(check_calloc(bytes + GUARD, 1), UNTOUCHED, bytes + GUARD);
}

static void fill_as(int rank, void *memory, size_t bytes)
{
    rng_fill(&(struct rng){(uint64_t)rank << 32 | bytes}, memory, bytes);
}

static void broadcast_from_every_root(void)
{
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (int root = 0; root<world.size; root += world.size> 9 && i > 0 ? 21 : 1) {
            size_t bytes = (size_t)sizes[i];
            unsigned char *data = filled(bytes), *expected = filled(bytes);
            check_detail("%zu bytes from root %d", bytes, root);
            fill_as(root, expected, bytes);
            if (root == world.rank)
                fill_as(root, data, bytes);
            CHECK_SERVED_CALLS(world.size > 1, MPI_Bcast(data, sizes[i], MPI_BYTE, root, comm));
            CHECK_BYTES(data, expected, bytes + GUARD);
            free(data), free(expected);
        }
}

static bool serves_blocks_of(size_t bytes)
{
    return world.size > 2 || (world.size == 2 && bytes < 32768);
}

static void allgather_of_every_size(void)
{
    for (int turn = 0; turn < 2 * (COUNT_OF(sizes) - (world.size > 9)); turn++) {
        int count = sizes[turn / 2];
        size_t bytes = (size_t)count, total = bytes * (size_t)world.size;
        unsigned char *own = filled(bytes), *all = filled(total), *expected = filled(total);
        check_detail("%zu bytes%s", bytes, turn & 1 ? " in place" : "");
        for (int rank = 0; rank < world.size; rank++)
            fill_as(rank, expected + bytes * (size_t)rank, bytes);
        fill_as(world.rank, turn & 1 ? all + bytes * (size_t)world.rank : own, bytes);
        CHECK_SERVED_CALLS(serves_blocks_of(bytes),
                           MPI_Allgather(turn & 1 ? MPI_IN_PLACE : own, count, MPI_BYTE, all, count,
                                         MPI_BYTE, comm));
        CHECK_BYTES(all, expected, total + GUARD);
        free(own), free(all), free(expected);
    }
}

static struct typemap draw_map(int length, struct rng *rng)
{
    return typemap_draw((struct typemap_wish){element_of(MPI_INT64_T), length, false, false}, rng);
}

static void scatter(unsigned char *area, const struct typemap *map, int64_t first)
{
    for (int i = 0; i < map->length; i++)
        memcpy(area + MOST_REACH + map->offsets[i], &(int64_t){first + i}, sizeof first);
}

static void broadcast_between_unlike_types(void)
{
    struct rng same = {2}, own = {(uint64_t)world.rank + 100};
    for (int turn = 0; turn < 24; turn++) {
        int length = turn % 8 ? 1 + (int)rng_below(&same, 200) : 4608, root = turn % world.size;
        struct typemap map = draw_map(length, &own);
        unsigned char *area = filled(AREA), *expected = filled(AREA);
        check_detail("turn %d", turn);
        scatter(expected, &map, turn);
        if (root == world.rank)
            scatter(area, &map, turn);
        CHECK_SERVED_CALLS(world.size > 1,
                           MPI_Bcast(area + MOST_REACH, map.count, map.type, root, comm));
        CHECK_BYTES(area, expected, AREA);
        typemap_free(&map);
        free(area), free(expected);
    }
}

// Odd ranks receive each block as a column of a matrix, and even ranks as a row.
static void allgather_between_unlike_types(void)
{
    struct rng own = {(uint64_t)world.rank + 200};
    for (int length = 1; length <= 4608; length *= length == 1 ? 72 : 64) {
        struct typemap map = draw_map(length, &own);
        unsigned char *area = filled(AREA);
        int64_t *all = check_calloc((size_t)length * (size_t)world.size, sizeof *all);
        MPI_Datatype strided, column;
        MPI_Type_vector(length, 1, world.size, MPI_INT64_T, &strided);
        MPI_Type_create_resized(strided, 0, sizeof *all, &column);
        MPI_Type_commit(&column);
        bool by_column = world.rank & 1;
        scatter(area, &map, 10000L * world.rank);
        CHECK_SERVED_CALLS(serves_blocks_of((size_t)length * sizeof *all),
                           MPI_Allgather(area + MOST_REACH, map.count, map.type, all,
                                         by_column ? 1 : length, by_column ? column : MPI_INT64_T,
                                         comm));
        for (int rank = 0; rank < world.size; rank++)
            for (int i = 0; i < length; i++)
                CHECK_EQUAL(all[by_column ? i * world.size + rank : rank * length + i],
                            10000L * rank + i);
        MPI_Type_free(&strided);
        MPI_Type_free(&column);
        typemap_free(&map);
        free(area), free(all);
    }
}

// One rank's count of 0 never reaches the component, and another's empty type does.
static void empty_calls_leave_no_trace(void)
{
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    int value = world.rank, *all = check_calloc((size_t)world.size, sizeof *all);
    int count = world.rank & 1;
    MPI_Bcast(&value, count, count ? empty : MPI_INT, 0, comm);
    MPI_Allgather(&value, count, empty, all, count, empty, comm);
    CHECK_EQUAL(value, world.rank);
    MPI_Bcast(&value, 1, MPI_INT, world.size - 1, comm);
    CHECK_EQUAL(value, world.size - 1);
    MPI_Type_free(&empty);
    free(all);
}

// Programs send a string at its length and receive it at the size of the buffer.
static void a_receiver_may_offer_more_room(void)
{
    char text[256];
    memset(text, '.', sizeof text);
    if (world.rank == 0)
        memcpy(text, "short", 6);
    CHECK_SERVED_CALLS(world.size > 1,
                       MPI_Bcast(text, world.rank ? (int)sizeof text : 6, MPI_CHAR, 0, comm));
    CHECK_BYTES(text, "short\0..", 8);
    if (world.rank == 0)
        memcpy(text, "too long", 9);
    CHECK_CLASS(MPI_Bcast(text, world.rank ? 6 : (int)sizeof text, MPI_CHAR, 0, comm),
                world.rank ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    CHECK_BYTES(text, world.rank ? "too lo.." : "too long", 8);
    int value = world.rank;
    MPI_Bcast(&value, 1, MPI_INT, world.size - 1, comm);
    CHECK_EQUAL(value, world.size - 1);
}

// Programs gather names of any length into blocks as long as the longest.
static void a_block_may_be_longer_than_its_input(void)
{
    char(*all)[8] = check_calloc((size_t)world.size, sizeof *all);
    CHECK_SERVED_CALLS(world.size > 1, MPI_Allgather("abcdefg", world.rank ? 5 : 8, MPI_CHAR, all,
                                                     sizeof *all, MPI_CHAR, comm));
    for (int rank = 0; rank < world.size; rank++)
        CHECK_BYTES(all[rank], "abcdefg", rank ? 5 : 8);
    free(all);
}

int main(void)
{
    served_start(MPI_THREAD_SINGLE);
    comm = served_communicator("exact");
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    RUN(broadcast_from_every_root);
    RUN(allgather_of_every_size);
    RUN(broadcast_between_unlike_types);
    RUN(allgather_between_unlike_types);
    RUN(empty_calls_leave_no_trace);
    RUN(a_receiver_may_offer_more_room);
    RUN(a_block_may_be_longer_than_its_input);
    MPI_Comm_free(&comm);
    return served_finish();
}
