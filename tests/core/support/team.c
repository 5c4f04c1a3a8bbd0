#include "tests/core/support/support.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t *barrier;

void *shared_alloc(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memory;
}

void shared_free(void *memory, size_t bytes)
{
    assert_int_equal(munmap(memory, bytes), 0);
}

void team_barrier(void)
{
    pthread_barrier_wait(barrier);
}

static pthread_barrier_t *new_barrier(int size)
{
    pthread_barrier_t *made = shared_alloc(sizeof *made);
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(made, &attributes, (unsigned)size);
    pthread_barrierattr_destroy(&attributes);
    return made;
}

// Left to itself, cmocka would catch a member's failure and run the remaining tests in it.
static void become_member(void)
{
    static const int caught[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(caught); i++)
        signal(caught[i], SIG_DFL);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(TEAM_SECONDS);
}

// Reaps the members and returns the wait status of the first that failed, or 0.
static int reap(pid_t *members, int size)
{
    int failure = 0;
    for (int left = size; left > 0; usleep(500)) {
        for (int rank = 0; rank < size; rank++) {
            int status = 0;
            if (members[rank] <= 0)
                continue;
            if (failure)
                kill(members[rank], SIGKILL);
            if (waitpid(members[rank], &status, WNOHANG) == 0)
                continue;
            members[rank] = 0;
            left--;
            failure = failure ? failure : status;
        }
    }
    return failure;
}

void team_run(int size, team_body *body, void *context)
{
    pid_t *members = shared_alloc((size_t)size * sizeof *members);
    barrier = new_barrier(size);
    fflush(NULL);
    for (int rank = 0; rank < size; rank++) {
        pid_t member = fork();
        assert_true(member >= 0);
        if (member == 0) {
            become_member();
            body(rank, size, context);
            exit(EXIT_SUCCESS);
        }
        members[rank] = member;
    }
    int failure = reap(members, size);
    shared_free(barrier, sizeof *barrier);
    shared_free(members, (size_t)size * sizeof *members);

    if (WIFSIGNALED(failure) && WTERMSIG(failure) == SIGALRM)
        fail_msg("a process was still running after %d s", TEAM_SECONDS);
    if (WIFSIGNALED(failure))
        fail_msg("a process ended by signal: %s", strsignal(WTERMSIG(failure)));
    if (failure)
        fail_msg("a process exited with status %d", WEXITSTATUS(failure));
}
