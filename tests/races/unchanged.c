// Programs that are built without the checker's flags, so that their accesses are only sampled.
// Most have no racy twin: they must go on working, and raise no alarm. usage: unchanged clean|racy
// [deadlock] The formatter is kept out, since each mark must stay on its line.
// clang-format off
#include "shared_window.h"

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum { BYTES = WORDS * sizeof(long) };

static long own[WORDS];

static void fill(long value)
{
    for (int i = 0; i < WORDS; i++)
        table[i] = value + i; // @fill
}

static long sum(void)
{
    long total = 0;
    for (int i = 0; i < WORDS; i++)
        total += table[i]; // @fill @read
    return total;
}

static bool is_filled(long value)
{
    return sum() == WORDS * value + WORDS * (WORDS - 1L) / 2;
}

// In one order, and then in the other.
static void missing_barrier(void)
{
    for (int late = 0; late < 2; late++) {
        ON(late) usleep(10000);
        ON(0) fill(late + 1);
        meet_if_clean();
        ON(1) REQUIRE(is_filled(late + 1) || !is_clean);
        meet();
    }
}

static void table_from_file(void)
{
    int fd = open("/dev/zero", O_RDONLY);
    ON(0) REQUIRE(read(fd, table, BYTES) == BYTES); // @read
    meet_if_clean();
    ON(1) REQUIRE(sum() == 0);
    close(fd);
}

static void same_pages(void)
{
    for (int step = 1; step < 20; step++) {
        for (int i = rank; i < WORDS; i += 2)
            table[i] += step;
        meet();
        ON(step % 2) usleep(300);
        memset(table + 40L * rank, step, 40 * sizeof *table);
        memcpy(own, table + 40L * rank + 1, 30 * sizeof *table);
        meet();
    }
}

// The flag shares the first page with the data, or the last. The order outlasts an MPI call.
static void flags(void)
{
    for (long step = 1; step < 9; step++) {
        long *flag = step % 2 ? table : table + WORDS - 1;
        ON(step / 2 % 2) usleep(3000);
        ON(0) { memset(table + 1, (int)step, BYTES - 2 * sizeof *table); __atomic_store_n(flag, step, __ATOMIC_RELEASE); }
        while (rank == 1 && __atomic_load_n(flag, __ATOMIC_ACQUIRE) != step)
            sched_yield();
        if (step > 4)
            MPI_Barrier(MPI_COMM_SELF);
        ON(1) memcpy(own, table + 1, BYTES - 2 * sizeof *table);
        meet();
    }
}

// strlen loads the bytes before the string too, which the other rank writes.
static void string_beside_data(void)
{
    char *volatile bytes = (char *)table + getpagesize() - 16;
    ON(0) memcpy(bytes + 8, "word", 5);
    meet();
    ON(0) memset(bytes - 120, 1, 128);
    ON(1) REQUIRE(strlen(bytes + 8) == 4); // @innocent
}

// The end of a synchronous send says that the receive has begun.
static void matched_receive(void)
{
    MPI_Message message;
    ON(1) MPI_Mprobe(0, 0, WORLD, &message, MPI_STATUS_IGNORE);
    ON(1) memset(table, 7, BYTES);
    ON(1) MPI_Mrecv(NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    ON(1) usleep(20000);
    ON(0) MPI_Ssend(NULL, 0, MPI_BYTE, 1, 0, WORLD);
    ON(0) memcpy(own, table, BYTES);
}

// Rank 1's child stores while rank 0 has the page open for another word.
static void store_by_child(void)
{
    ON(0) { table[0] = 1; usleep(100000); return; }
    usleep(20000);
    pid_t child = fork();
    if (child == 0) {
        memset(table + 100, 1, 100 * sizeof *table);
        _exit(0);
    }
    REQUIRE(waitpid(child, NULL, 0) == child);
    memcpy(own, table + 100, 100 * sizeof *table);
}

// Each call finds the pages protected anew.
#define FRESH(condition) (MPI_Win_sync(win), REQUIRE(condition))

static void system_calls(void)
{
    FILE *file = tmpfile();
    int fd = fileno(file);
    struct iovec halves[] = {{table, BYTES / 2}, {table + WORDS / 2, BYTES / 2}};
    ON(1) { fclose(file); return; }
    fill(5);
    FRESH(write(fd, table, BYTES) == BYTES);
    FRESH(fwrite(table, BYTES, 1, file) == 1 && fflush(file) == 0);
    FRESH(writev(fd, halves, 2) == BYTES);
    fill(0);
    FRESH(pread(fd, table, BYTES, 0) == BYTES && is_filled(5));
    FRESH(preadv(fd, halves, 2, BYTES) == BYTES);
    FRESH(syscall(SYS_pread64, fd, table, BYTES, 0) == BYTES);
    rewind(file);
    FRESH(fread(table, BYTES, 1, file) == 1 && is_filled(5));
    memcpy(table, "/dev", 5);
    FRESH(stat((char *)table, (struct stat *)(table + 1000)) == 0);
    MPI_Win_sync(win);
    pid_t child = fork();
    if (child == 0)
        _exit(*(char *)table != '/');
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    fclose(file);
}

// These are long enough for the receiver to read the sender's memory itself.
static void messages(void)
{
    MPI_Request request;
    ON(0) fill(3);
    meet();
    ON(0) MPI_Isend(table, WORDS, MPI_LONG, 1, 0, WORLD, &request);
    MPI_Barrier(WORLD);
    ON(1) MPI_Irecv(own, WORDS, MPI_LONG, 0, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bcast(rank ? own : table, WORDS, MPI_LONG, 0, WORLD);
    meet();
    ON(0) fill(0);
    MPI_Ibcast(rank ? own : table, WORDS, MPI_LONG, 1, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    meet();
    REQUIRE(is_filled(3));
    meet();
    ON(1) MPI_Put(own + 1, WORDS - 1, MPI_LONG, 0, 0, WORDS - 1, MPI_LONG, win);
    MPI_Win_flush_all(win);
    meet();
    REQUIRE(table[0] == 4);
}

static sigjmp_buf escape;

static void on_own_fault(int number)
{
    siglongjmp(escape, number);
}

static void *sum_with_signals_blocked(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    sink = sum();
    return unused;
}

static void own_signals(void)
{
    volatile char *closed = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, sum_with_signals_blocked, NULL);
    pthread_join(thread, NULL);
    MPI_Win_sync(win);
    signal(SIGSEGV, on_own_fault);
    sink = sum();
    if (!sigsetjmp(escape, true))
        REQUIRE(*closed && false);
    REQUIRE(signal(SIGSEGV, SIG_DFL) == on_own_fault);
}

static void sum_on_signal(int number)
{
    sink = sum() + number;
}

static void handler_in_suspension(void)
{
    sigset_t wanted, others;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigfillset(&others);
    sigdelset(&others, SIGUSR1);
    signal(SIGUSR1, sum_on_signal);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    raise(SIGUSR1);
    MPI_Win_sync(win);
    sigsuspend(&others);
    REQUIRE(sink == SIGUSR1);
}

static void past_the_end(void)
{
    ON(1) table[WORDS - is_clean] = 1; // @past_the_end
}

// This ends the sampling, so it comes last.
static void own_protection(void)
{
    mprotect(table, BYTES, PROT_READ);
    signal(SIGSEGV, on_own_fault);
    meet();
    if (!sigsetjmp(escape, true))
        REQUIRE(++*(volatile long *)table && false);
    signal(SIGSEGV, SIG_DFL);
    ON(1) table[WORDS + 1] = !is_clean;
}

static void deadlock(void)
{
    ON(0) MPI_Recv(own, 1, MPI_LONG, 1, 0, WORLD, MPI_STATUS_IGNORE); // @deadlock
    MPI_Barrier(WORLD); // @deadlock
}

int main(int argc, char **argv)
{
    void (*const twins[])(void) = {missing_barrier, table_from_file, same_pages, flags, string_beside_data, matched_receive, store_by_child,
                                   system_calls, messages, own_signals, handler_in_suspension, past_the_end, NULL};
    begin(argc, argv);
    if (argc > 2)
        deadlock();
    run_all(twins);
    MPI_Win_allocate_shared(rank ? 0 : BYTES, 1, MPI_INFO_NULL, WORLD, &table, &win);
    MPI_Win_shared_query(win, 0, &(MPI_Aint){0}, &(int){0}, &table);
    MPI_Win_lock_all(0, win);
    own_protection();
    close_window();
    return MPI_Finalize();
}
