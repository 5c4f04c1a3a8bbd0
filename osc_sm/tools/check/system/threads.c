// The order that the start and the end of a thread give, and a wait on a condition. The C++ library
// makes these calls for std::thread and std::condition_variable, so the linker's --wrap misses
// them.
#include "osc_sm/tools/check/system/system.h"

#include <errno.h>
#include <stdlib.h>

struct start {
    void *(*routine)(void *argument);
    void *argument;
};

static void release_thread(void *unused)
{
    (void)unused;
    shmwin_check_runtime.signal((void *)pthread_self(), SHMWIN_RELEASE);
}

// The argument's address stands for the thread's creation. A thread that has an ended one's id also
// has its stack, and so comes after it.
static void *run_thread(void *argument)
{
    struct start start = *(struct start *)argument;
    void *result;
    shmwin_check_runtime.signal(argument, SHMWIN_ACQUIRE);
    shmwin_check_runtime.signal((void *)pthread_self(), SHMWIN_ACQUIRE);
    free(argument);
    shmwin_check_runtime.thread()->is_new = true;
    pthread_cleanup_push(release_thread, NULL);
    result = start.routine(start.argument);
    pthread_cleanup_pop(true);
    return result;
}

INTERPOSE(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
          void *(*routine)(void *), void *argument)
{
    struct shmwin_runtime *runtime = &shmwin_check_runtime;
    if (!runtime->is_instrumented || runtime->thread()->mpi_calls)
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    struct start *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (struct start){routine, argument};
    if (runtime->hooks)
        runtime->has_threads = true;
    runtime->signal(start, SHMWIN_RELEASE);
    int status = NEXT(pthread_create)(thread, attributes, run_thread, start);
    if (status != 0)
        free(start);
    return status;
}

#define JOIN(name, arguments, ...) \
    INTERPOSE(int, name, pthread_t thread, __VA_ARGS__) \
    { \
        int status = NEXT(name)(thread, UNPACK arguments); \
        if (status == 0 && shmwin_check_runtime.has_threads) \
            shmwin_check_runtime.signal((void *)thread, SHMWIN_ACQUIRE); \
        return status; \
    }
JOIN(pthread_join, (result), void **result)
JOIN(pthread_tryjoin_np, (result), void **result)
JOIN(pthread_timedjoin_np, (result, time), void **result, const void *time)

// On x86-64 there is also an older function of this name, which dlsym may find.
INTERPOSE(int, pthread_cond_wait, pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    static void *_Atomic found;
    struct shmwin_runtime *runtime = &shmwin_check_runtime;
    if (found == NULL)
        found = dlvsym(RTLD_NEXT, "pthread_cond_wait", "GLIBC_2.3.2");
    if (found == NULL)
        found = dlsym(RTLD_NEXT, "pthread_cond_wait");
    bool is_of_program = runtime->is_instrumented && !runtime->thread()->mpi_calls;
    if (is_of_program && runtime->has_threads)
        runtime->signal(mutex, SHMWIN_RELEASE);
    int status = ((__typeof__(&on_pthread_cond_wait))(uintptr_t)found)(condition, mutex);
    if (is_of_program && runtime->has_threads)
        runtime->signal(mutex, SHMWIN_ACQUIRE);
    return status;
}
