// A datatype is gone, and its attributes are deleted, when MPI_Type_free returns.
#include "tests/mpi/support/suite.h"

enum { BLOCKS = 100, TYPES = 5000 };

static int deleted;

static int count_deletion(MPI_Datatype type, int key, void *value, void *extra)
{
    (void)type, (void)key, (void)value, (void)extra;
    deleted++;
    return MPI_Type_size(MPI_INT, &(int){0});
}

static MPI_Datatype scattered(int shift)
{
    int lengths[BLOCKS], places[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        lengths[i] = 1 + i % 3, places[i] = i * (i + 4) + shift % 2;
    MPI_Datatype type;
    MPI_Type_indexed(BLOCKS, lengths, places, MPI_CHAR, &type);
    MPI_Type_commit(&type);
    return type;
}

static void check_put(const struct window *window, MPI_Datatype type, int shift)
{
    static char data[BLOCKS * (BLOCKS + 5)];
    char *last = (char *)window->base + (size_t)(BLOCKS - 1) * (BLOCKS + 3);
    last[0] = last[1] = 0;
    data[last - (char *)window->base] = data[last - (char *)window->base + 1] = 1;
    MPI_Put(data, 1, type, world.rank, 0, 1, type, window->win);
    CHECK(last[shift % 2] == 1 && last[1 - shift % 2] == 0);
}

// The second round's types get the first one's addresses, and have other layouts.
static void callbacks_run_at_once(void)
{
    static MPI_Datatype types[TYPES];
    struct window window = window_open(kind_named("allocate"), (size_t)BLOCKS * (BLOCKS + 5));
    int key;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, count_deletion, &key, NULL);
    MPI_Win_lock_all(0, window.win);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 2 * TYPES; i++) {
            if (i < TYPES)
                MPI_Type_set_attr(types[i] = scattered(i + round), key, NULL);
            check_put(&window, types[i % TYPES], i + round);
        }
        deleted = 0;
        for (int i = 0; i < TYPES; i++) {
            MPI_Type_free(&types[i]);
            CHECK_EQUAL(deleted, i + 1);
        }
    }
    check_put(&window, scattered(0), 0); // and this one is never freed
    MPI_Win_unlock_all(window.win);
    MPI_Type_free_keyval(&key);
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN(callbacks_run_at_once);
    return suite_finish();
}
