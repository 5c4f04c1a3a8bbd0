// MPI_Alloc_mem gives memory that peers map, and otherwise behaves as the heap does.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/pool/exchange.h"

// Inlined, it makes GCC 12 see a dangling pointer.
SHMWIN_NOINLINE static char *alloc_mem(size_t bytes, const char *hints)
{
    void *memory = NULL;
    MPI_Info info = hints_create(hints);
    MPI_Alloc_mem((MPI_Aint)bytes, info, &memory);
    MPI_Info_free(&info);
    return memory;
}

static void nothing_is_held_before_the_first_call(void)
{
    CHECK_EQUAL(census_descriptors(), 0);
    CHECK_EQUAL(census_mappings(), 0);
}

static void small_blocks_share_a_mapping(void)
{
    enum { COUNT = 50000 };
    static char *blocks[COUNT];
    for (int i = 0; i < COUNT; i++)
        blocks[i] = memset(alloc_mem(100, NULL), (unsigned char)i, 100);
    CHECK_EQUAL(census_descriptors(), 1);
    CHECK_EQUAL(census_mappings(), 1);
    for (int i = 0; i < COUNT; i++) {
        CHECK_FILLED(blocks[i], (unsigned char)i, 100);
        MPI_Free_mem(blocks[i]);
    }
    CHECK(census_file_bytes() < 2 * MIB);
}

static void a_window_on_it_is_direct(void)
{
    char *memory = alloc_mem(MIB, NULL);
    MPI_Win win = create_window(memory + 3, MIB - 3, NULL);
    CHECK_HINT(win, "shmwin_route", "direct");
    exchange(win, memory + 3, MIB - 3, 0);

    char *next = NULL;
    MPI_Aint size;
    int unit;
    MPI_Win_shared_query(win, world.next, &size, &unit, &next);
    CHECK_EQUAL(size, MIB - 3);
    CHECK_EQUAL(next[size - 1] & 15, world.rank);
    MPI_Win_free(&win);
    MPI_Free_mem(memory);
}

static void attached_blocks_share_a_view(void)
{
    enum { COUNT = 200, BYTES = 1000 };
    char *blocks[COUNT];
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK_SERVED(win);
    size_t mappings = census_mappings();
    for (int i = 0; i < COUNT; i++) {
        blocks[i] = alloc_mem(BYTES, NULL);
        MPI_Win_attach(win, blocks[i], BYTES);
        exchange(win, blocks[i], BYTES, address_on_next_rank(blocks[i]));
    }
    CHECK(census_mappings() < mappings + 10);
    CHECK_EQUAL(census_descriptors(), 1 + QUEUE_DESCRIPTORS);
    MPI_Win_free(&win);
    for (int i = 0; i < COUNT; i++)
        MPI_Free_mem(blocks[i]);
}

static void hints_are_honoured(void)
{
    char *memory = alloc_mem(100, "mpool_hints=mpool=other");
    CHECK(!census_is_shared(memory));
    MPI_Free_mem(memory);
    if (OMPI_MAJOR_VERSION < 5)
        return; // the key below is from MPI 4.0
    memory = alloc_mem(100, "mpi_minimum_memory_alignment=65536");
    CHECK(census_is_shared(memory));
    CHECK_EQUAL((uintptr_t)memory % 65536, 0);
    MPI_Free_mem(memory);
}

static void an_impossible_size_is_an_error(void)
{
    void *memory;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Alloc_mem((MPI_Aint)1 << 60, MPI_INFO_NULL, &memory), MPI_ERR_NO_MEM);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
}

static int exit_status_of(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

// The child reads once the parent and its peer have overwritten the memory.
static void check_fork(char *memory, MPI_Win win)
{
    int overwritten[2];
    CHECK(pipe(overwritten) == 0);
    memset(memory, 0xff, MIB);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        char token;
        bool intact = read(overwritten[0], &token, 1) == 1 && memory[MIB - 1] == '\xff';
        memset(memory, 0xfe, MIB);
        _exit(intact ? 3 : 4);
    }
    if (win == MPI_WIN_NULL)
        memset(memory, 1, MIB);
    else
        exchange(win, memory, MIB, 0);
    unsigned char latest = (unsigned char)memory[0];
    CHECK(write(overwritten[1], "", 1) == 1);
    CHECK_EQUAL(exit_status_of(child), 3);
    CHECK_FILLED(memory, latest, MIB);
    close(overwritten[0]);
    close(overwritten[1]);
}

static void children_leave_a_window_alone(void)
{
    char *memory = alloc_mem(MIB, NULL);
    MPI_Win win = create_window(memory, MIB, NULL);
    check_fork(memory, win);

    pid_t child;
    char *command[] = {"sh", "-c", "ls -l /proc/$$/fd | grep -q memfd:shmwin || exit 5", NULL};
    CHECK(posix_spawnp(&child, "sh", NULL, NULL, command, NULL) == 0);
    CHECK_EQUAL(exit_status_of(child), 5);

    exchange(win, memory, MIB, 0);
    MPI_Win_free(&win);
    MPI_Free_mem(memory);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN(nothing_is_held_before_the_first_call);
    RUN(small_blocks_share_a_mapping);
    RUN(a_window_on_it_is_direct);
    RUN(attached_blocks_share_a_view);
    RUN(hints_are_honoured);
    RUN(an_impossible_size_is_an_error);
    RUN(children_leave_a_window_alone);

    // Memory that is never freed outlives MPI, and is still private to each process.
    char *kept = memset(alloc_mem(MIB, NULL), 7, MIB);
    int status = suite_finish();
    CHECK_FILLED(kept, 7, MIB);
    check_fork(kept, MPI_WIN_NULL);
    return status;
}
