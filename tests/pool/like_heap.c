// The pool's memory must not cost much more than malloc's.
// usage: like_heap [committed]
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/faults/support/census.h"
#include "tests/pool/exchange.h"

SHMWIN_NOINLINE static char *from_pool(size_t bytes)
{
    char *memory = NULL;
    MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &memory);
    CHECK(census_is_shared(memory));
    return memory;
}

static long address_space_mib(void)
{
    return census_read("/proc/self/status", "VmSize:") / 1024;
}

static void reused_blocks_are_not_protected(void)
{
    size_t page = (size_t)getpagesize();
    for (int round = 0; round < 3; round++) {
        char *memory = memset(from_pool(4 * page), 1, 4 * page);
        CHECK(mprotect((void *)shmwin_round_up((uintptr_t)memory, page), page, PROT_READ) == 0);
        MPI_Free_mem(memory);
    }
}

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static void a_steady_set_keeps_its_pages(void)
{
    enum { SLOTS = 100, ROUNDS = 2000 };
    char *blocks[SLOTS] = {0};
    size_t page = (size_t)getpagesize(), touched = 0;
    long before = page_faults();
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t slot = round * 37 % SLOTS, bytes = 1 + round * 2654435761U % (6 * MIB);
        if (blocks[slot])
            MPI_Free_mem(blocks[slot]);
        MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &blocks[slot]);
        for (size_t at = 0; at < bytes; at += page, touched++)
            blocks[slot][at] = 1;
    }
    long faults = page_faults() - before;
    CHECK_THAT((size_t)faults < touched / 8, "%ld faults on %zu pages", faults, touched);
    for (int slot = 0; slot < SLOTS; slot++)
        MPI_Free_mem(blocks[slot]);
}

static void freed_windows_leave_no_address_space(void)
{
    long before = address_space_mib();
    for (size_t round = 0; round < 20; round++) {
        size_t bytes = (100 + 9 * round) * MIB;
        char *memory = from_pool(bytes);
        MPI_Win win = create_window(memory, bytes, NULL);
        CHECK_HINT(win, "shmwin_route", "direct");
        MPI_Win_free(&win);
        MPI_Free_mem(memory);
    }
    CHECK(address_space_mib() - before < 100);
}

static void peers_memory_stays_within_an_address_space_limit(void)
{
    // Peers' memory may take a part of the limit, and Open MPI 6.0 alone reserves gigabytes.
    const size_t bytes = (size_t)(600 + address_space_mib() / 4) * MIB;
    struct rlimit usual;
    getrlimit(RLIMIT_AS, &usual);
    rlim_t limit = (size_t)address_space_mib() * MIB + 2 * bytes + 200 * MIB;
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit, usual.rlim_max}) == 0);
    char *memory = from_pool(bytes);
    MPI_Win win = create_window(memory, bytes, NULL);
    void *more = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(more != MAP_FAILED);
    exchange(win, memory, MIB, 0);
    munmap(more, bytes);
    MPI_Win_free(&win);
    MPI_Free_mem(memory);
    setrlimit(RLIMIT_AS, &usual);
}

static size_t bytes_in_a_core_dump(void)
{
    FILE *maps = fopen("/proc/self/smaps", "re");
    size_t total = 0, kib = 0;
    bool is_ours = false;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        if (*line < 'A' || *line > 'Z')
            is_ours = strstr(line, "memfd:shmwin");
        else if (strncmp(line, "Size:", 5) == 0)
            kib = strtoul(line + 5, NULL, 10);
        else if (strncmp(line, "VmFlags:", 8) == 0 && is_ours && !strstr(line, " dd"))
            total += kib * 1024;
    }
    fclose(maps);
    return total;
}

static void bookkeeping_stays_out_of_core_dumps(void)
{
    struct window window = window_open(kind_named("dynamic_heap"), 8);
    CHECK(bytes_in_a_core_dump() < MIB);
    window_close(&window);
}

static void untouched_pages_are_committed(void)
{
    char *memory = from_pool(50 * MIB);
    CHECK(census_file_bytes() >= 50 * MIB);
    MPI_Free_mem(memory);
}

int main(int argc, char **argv)
{
    (void)argv;
    suite_start(MPI_THREAD_SINGLE);
    if (argc > 1) {
        RUN(untouched_pages_are_committed);
        return suite_finish();
    }
    RUN(bookkeeping_stays_out_of_core_dumps);
    RUN(reused_blocks_are_not_protected);
    RUN(a_steady_set_keeps_its_pages);
    RUN(freed_windows_leave_no_address_space);
    RUN(peers_memory_stays_within_an_address_space_limit);
    return suite_finish();
}
