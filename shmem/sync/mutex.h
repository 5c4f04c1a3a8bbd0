// A mutex among the threads of one process, which costs nothing while the host runs no threads.
#pragma once

#include "shmem/base.h"

#include <pthread.h>

// Points to the host's own flag, which may be set later, but never while a mutex is held.
extern const bool *shmwin_threads_in_use __attribute__((visibility("hidden")));

SHMWIN_INLINE void shmwin_mutex_lock(pthread_mutex_t *mutex)
{
    if (SHMWIN_UNLIKELY(*shmwin_threads_in_use))
        pthread_mutex_lock(mutex);
}

SHMWIN_INLINE bool shmwin_mutex_try(pthread_mutex_t *mutex)
{
    return !*shmwin_threads_in_use || pthread_mutex_trylock(mutex) == 0;
}

SHMWIN_INLINE void shmwin_mutex_unlock(pthread_mutex_t *mutex)
{
    if (SHMWIN_UNLIKELY(*shmwin_threads_in_use))
        pthread_mutex_unlock(mutex);
}
