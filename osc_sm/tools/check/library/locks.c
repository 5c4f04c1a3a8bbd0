// Locks, semaphores and conditions. Every call on one releases it first and acquires it afterwards,
// which gives all the order that any of them can.
#include "osc_sm/tools/check/library/library.h"
#include "osc_sm/tools/check/library/wrapped.h"

#include <errno.h>

#define UNPACK(...) __VA_ARGS__
#define LOCKING(name, parameters, arguments) \
    EXPORT int __wrap_##name parameters; \
    int __wrap_##name parameters \
    { \
        shmwin_signal(lock, SHMWIN_RELEASE); \
        int status = REAL(name)(UNPACK arguments), error = errno; \
        shmwin_signal(lock, SHMWIN_ACQUIRE); \
        errno = error; \
        return status; \
    }
SHMWIN_LOCKING_FUNCTIONS(LOCKING)

static FAST_THREAD_LOCAL struct once {
    pthread_once_t *control;
    void (*initialize)(void);
} next_once;

static void initialize_and_release(void)
{
    struct once once = next_once;
    once.initialize();
    shmwin_signal(once.control, SHMWIN_RELEASE);
}

DEFINE(int, __wrap_pthread_once, pthread_once_t *control, void (*initialize)(void))
{
    next_once = (struct once){control, initialize};
    int status = pthread_once(control, initialize_and_release);
    shmwin_signal(control, SHMWIN_ACQUIRE);
    return status;
}
