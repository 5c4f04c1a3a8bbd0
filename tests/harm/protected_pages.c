// A window's second page is write-protected until its first store, as a checkpointer does it. So
// process_vm_writev stops part of the way, and the target does the rest.
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/harm/counter.h"
#include "tests/mpi/support/access.h"

enum { COUNT = 1000 };

static char *memory;
static size_t page;
static _Atomic int *counter;

static void unprotect(int signal_number)
{
    (void)signal_number;
    mprotect(memory + page, page, PROT_READ | PROT_WRITE);
}

static int64_t word_in(const char *words, int index)
{
    int64_t word;
    return *(int64_t *)memcpy(&word, words + (size_t)index * sizeof word, sizeof word);
}

// The origin's first store shows in the target while that is outside MPI.
static void write_across(MPI_Win win, enum call call, size_t offset)
{
    static int64_t operands[COUNT], results[COUNT];
    const int count = (int)shmwin_min(COUNT, page / sizeof *operands);
    char *words = memory + offset;
    memset(memory, 1, 2 * page);
    int64_t before = word_in(memory, 0);
    for (int i = 0; i < count; i++)
        operands[i] = INT64_C(0x0202020202020202) + i;
    mprotect(memory + page, page, PROT_READ);
    int step = *counter;
    MPI_Barrier(MPI_COMM_WORLD);
    if (world.rank == 0) {
        counter_await(counter, step + 1);
        struct access access =
            access_of(call, operands, results, count, MPI_INT64_T, 1, (MPI_Aint)offset);
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        access_issue(&access, win);
        MPI_Win_unlock(1, win);
    } else {
        ++*counter;
        while (*(volatile char *)words == 1)
            usleep(1000);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < count; i++) {
        if (world.rank == 1)
            CHECK_EQUAL(word_in(words, i), operands[i] + (call == PUT ? 0 : before));
        else if (calls[call].fetches)
            CHECK_EQUAL(results[i], before);
    }
    unprotect(0);
}

// Each round needs process_vm_* again, after the faults of the rounds before.
static void every_element_is_updated_once(void)
{
    struct window signal;
    MPI_Win win;
    counter = counter_open(&signal);
    page = (size_t)getpagesize();
    memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Win_create(memory, 2 * (MPI_Aint)page, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK_HINT(win, "shmwin_route", "queued");
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = unprotect}, NULL);
    static const enum call writes[] = {ACCUMULATE, GET_ACCUMULATE, PUT};
    for (int i = 0; i < COUNT_OF(writes); i++) {
        for (size_t inside = 32; inside <= 35; inside += 3) { // the second cuts an element
            check_detail("%s, %zu bytes before the page", calls[writes[i]].name, inside);
            write_across(win, writes[i], page - inside);
        }
    }
    MPI_Win_free(&win);
    window_close(&signal);
}

static void a_next_window_is_not_protected(void)
{
    for (int round = 0; round < 3; round++) {
        struct window window = window_open(kind_named("allocate"), (size_t)getpagesize());
        CHECK(mprotect(window.base, window.size, PROT_READ) == 0);
        window_close(&window);
    }
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN(a_next_window_is_not_protected);
    RUN(every_element_is_updated_once);
    return suite_finish();
}
