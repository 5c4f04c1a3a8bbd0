#include "shmem/share/fork.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static const struct shmwin_fork_handlers *handlers;

// Of the fork under way.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pid_t parent;
static volatile sig_atomic_t child_is_mended;
static bool catches_faults;
static struct sigaction programs_action;
static sigset_t programs_mask;

static void mend_child(void)
{
    if (!child_is_mended)
        handlers->in_child();
    child_is_mended = true;
}

// The instruction runs again on return. A fault that is not ours then meets the program's handler.
static void on_fault(int signal)
{
    int error = errno;
    if (getpid() != parent && !child_is_mended)
        mend_child();
    else
        sigaction(signal, &programs_action, NULL);
    errno = error;
}

static void catch_faults(void)
{
    sigset_t fault;
    sigemptyset(&fault);
    sigaddset(&fault, SIGSEGV);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK},
              &programs_action);
    pthread_sigmask(SIG_UNBLOCK, &fault, &programs_mask);
}

// Another handler may have changed the action or the rest of the mask since.
static void stop_catching_faults(void)
{
    struct sigaction now;
    if (sigaction(SIGSEGV, NULL, &now) == 0 && now.sa_handler == on_fault)
        sigaction(SIGSEGV, &programs_action, NULL);
    sigset_t fault;
    sigemptyset(&fault);
    sigaddset(&fault, SIGSEGV);
    if (sigismember(&programs_mask, SIGSEGV))
        pthread_sigmask(SIG_BLOCK, &fault, NULL);
}

static void before(void)
{
    pthread_mutex_lock(&mutex);
    parent = getpid();
    child_is_mended = false;
    catches_faults = handlers->before();
    if (catches_faults)
        catch_faults();
}

static void finish(void)
{
    if (catches_faults)
        stop_catching_faults();
    pthread_mutex_unlock(&mutex);
}

static void in_parent(void)
{
    handlers->in_parent();
    finish();
}

static void in_child(void)
{
    mend_child();
    finish();
}

bool shmwin_fork_register(const struct shmwin_fork_handlers *given)
{
    handlers = given;
    return pthread_atfork(before, in_parent, in_child) == 0;
}
