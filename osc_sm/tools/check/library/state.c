// The checker's mutex, and which clock each thread goes by.
#include "osc_sm/tools/check/library/library.h"
#include "osc_sm/tools/check/library/runs.h"

#include <dlfcn.h>
#include <err.h>
#include <time.h>

enum { EXIT_UNDEFINED_SYMBOL = 127, PATIENCE_SECONDS = 1 };

FAST_THREAD_LOCAL struct shmwin_thread shmwin_thread;
static FAST_THREAD_LOCAL unsigned own_number, own_clock_depth;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct shmwin_thread *this_thread(void)
{
    return &shmwin_thread;
}

static void lock(void)
{
    shmwin_thread.is_in_checker = true;
    pthread_mutex_lock(&mutex);
    shmwin_check_runtime.thread_number = shmwin_thread.number;
}

static bool try_lock(void)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += PATIENCE_SECONDS;
    shmwin_thread.is_in_checker = true;
    if (pthread_mutex_timedlock(&mutex, &limit) != 0)
        return shmwin_thread.is_in_checker = false;
    shmwin_check_runtime.thread_number = shmwin_thread.number;
    return true;
}

void shmwin_leave(void)
{
    pthread_mutex_unlock(&mutex);
    shmwin_thread.is_in_checker = false;
}

struct shmwin_runtime shmwin_check_runtime = {.thread = this_thread,
                                              .lock = lock,
                                              .try_lock = try_lock,
                                              .unlock = shmwin_leave,
                                              .end_runs = shmwin_end_runs,
                                              .signal = shmwin_signal};

const struct shmwin_hooks *shmwin_enter(void)
{
    if (!shmwin_check_runtime.hooks || shmwin_thread.is_in_checker)
        return NULL;
    lock();
    const struct shmwin_hooks *hooks = shmwin_check_runtime.hooks;
    if (!hooks)
        shmwin_leave();
    return hooks;
}

void shmwin_signal(const volatile void *word, enum shmwin_signal signal)
{
    const struct shmwin_hooks *hooks =
        signal == SHMWIN_FENCE || shmwin_may_give_order(word) ? shmwin_enter() : NULL;
    if (hooks) {
        hooks->signal((uintptr_t)word, signal);
        shmwin_leave();
    }
}

// What the thread has done so far belongs to its old clock.
static void go_by(unsigned number)
{
    bool is_locked = shmwin_enter();
    if (is_locked)
        shmwin_end_runs();
    shmwin_thread.number = number;
    if (is_locked)
        shmwin_leave();
}

void shmwin_begin_own_clock(void)
{
    static _Atomic unsigned numbers;
    shmwin_check_runtime.has_threads = true;
    if (!own_number)
        own_number = ++numbers;
    if (own_clock_depth++ == 0)
        go_by(own_number);
}

void shmwin_end_own_clock(void)
{
    if (own_clock_depth && --own_clock_depth == 0)
        go_by(0);
}

void shmwin_merge_threads(void)
{
    shmwin_check_runtime.are_threads_merged = true;
}

// A module of Python may have loaded the function's library for itself alone.
void *shmwin_find_real(const char *name, uintptr_t caller)
{
    Dl_info info;
    void *real = dlsym(RTLD_DEFAULT, name), *object;
    if (!real && dladdr((void *)caller, &info) &&
        (object = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)))
        real = dlsym(object, name);
    if (!real)
        errx(EXIT_UNDEFINED_SYMBOL, "%s is in no shared library; link its library dynamically",
             name);
    return real;
}

// The child is no rank, and the mutex's holder may not have come along.
static void stop_in_child(void)
{
    shmwin_check_runtime.hooks = NULL;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, stop_in_child);
}

DEFINE(void, __tsan_init, void)
{
    shmwin_check_runtime.is_instrumented = true;
}

#define IGNORED(name) \
    DEFINE(void, __tsan_##name, void) \
    { \
    }
IGNORED(atomic_signal_fence)
IGNORED(vptr_update)
IGNORED(vptr_read)
IGNORED(ignore_thread_begin)
IGNORED(ignore_thread_end)
