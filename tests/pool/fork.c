// A forked child has its own copy of shared memory, whatever was loaded, unmapped or limited.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/faults/support/census.h"
#include "tests/mpi/support/capture.h"
#include "tests/pool/exchange.h"

// As UCX before 1.14 has it: the fifth argument is lost.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
void *mremap(void *from, size_t bytes, size_t new_bytes, int flags, ...)
{
    return (void *)syscall(SYS_mremap, from, bytes, new_bytes, flags, -1L);
}

// Returns the byte that the child reads after its parent has overwritten it.
static int childs_view(volatile char *byte)
{
    static int go[2];
    CHECK(go[1] || pipe(go) == 0);
    *byte = 'a';
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        int seen = read(go[0], &(char){0}, 1) == 1 ? *byte : 0;
        *byte = 'c';
        _exit(seen);
    }
    bool was_kept = *byte == 'a';
    *byte = 'p';
    int status;
    CHECK(write(go[1], "", 1) == 1 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    CHECK(was_kept && *byte == 'p');
    return WEXITSTATUS(status);
}

SHMWIN_NOINLINE static char *from_pool(size_t bytes)
{
    char *memory = NULL;
    MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &memory);
    CHECK(census_is_shared(memory));
    return memory;
}

static int childs_view_under(unsigned resource, rlim_t limit, char *byte)
{
    struct rlimit usual;
    getrlimit(resource, &usual);
    CHECK(setrlimit(resource, &(struct rlimit){limit, usual.rlim_max}) == 0);
    int seen = childs_view(byte);
    setrlimit(resource, &usual);
    return seen;
}

static void with_a_hooked_mremap(void)
{
    char *memory = from_pool(MIB);
    CHECK_EQUAL(childs_view(memory), 'a');
    MPI_Free_mem(memory);
}

static void without_room_for_a_copy(void)
{
    char *memory = from_pool(1024 * MIB);
    rlim_t limit = (size_t)census_read("/proc/self/status", "VmSize:") * 1024 + 100 * MIB;
    CHECK_EQUAL(childs_view_under(RLIMIT_AS, limit, memory + 500 * MIB), 'a');
    MPI_Free_mem(memory);
}

static void with_other_memory_in_the_place_of_a_window(void)
{
    const int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *memory = mmap(NULL, 2 * MIB, access, flags, -1, 0);
    MPI_Win win = create_window(memory, 2 * MIB, "shmwin_remap=true");
    CHECK(mmap(memory, MIB, access, flags | MAP_FIXED, -1, 0) == memory);
    CHECK_EQUAL(childs_view(memory), 'a');
    CHECK(census_is_shared(memory + MIB));
    CHECK_EQUAL(childs_view(memory + MIB), 'a');
    MPI_Win_free(&win);
    munmap(memory, 2 * MIB);
}

static void after_pages_could_not_move_back(void)
{
    char *memory =
        mmap(NULL, 200 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Win win = create_window(memory, 200 * MIB, "shmwin_remap=true");
    struct rlimit usual;
    getrlimit(RLIMIT_AS, &usual);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){0, usual.rlim_max}) == 0);
    MPI_Win_free(&win);
    setrlimit(RLIMIT_AS, &usual);
    CHECK(census_is_shared(memory));
    CHECK_EQUAL(childs_view(memory), 'a');
    munmap(memory, 200 * MIB);
}

static void without_descriptors_it_says_so(void)
{
    char *memory = from_pool(MIB);
    childs_view(memory);
    capture_begin();
    childs_view_under(RLIMIT_NOFILE, 0, memory);
    const char *said = capture_end();
    CHECK_THAT(strstr(said, "shmwin: fork") && strstr(said, "osc_shmwin_pool"), "\"%s\"", said);
    MPI_Free_mem(memory);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN(with_a_hooked_mremap);
    RUN(without_room_for_a_copy);
    RUN(with_other_memory_in_the_place_of_a_window);
    RUN(after_pages_could_not_move_back);
    RUN(without_descriptors_it_says_so);
    return suite_finish();
}
