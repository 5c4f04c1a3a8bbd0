// What libshmwin_check.so and the plug-in share for a program's loads and stores. The library
// gathers the neighbouring accesses of each instruction into a run, which is checked when it ends
// or the rank's clock is about to change. All threads of a rank are one line of time, which gives
// them more order than they have, and never less.
#pragma once

#include "shmem/base.h"

#include <pthread.h>
#include <stdatomic.h>

enum { SHMWIN_ZONE_BITS = 16, SHMWIN_ZONES = 1 << 16 };

enum shmwin_signal_access {
    SHMWIN_BEFORE_WRITE,
    SHMWIN_AFTER_READ,
    SHMWIN_BEFORE_READ,
    SHMWIN_THREAD_FENCE
};

struct shmwin_runtime {
    pthread_mutex_t mutex; // guards all of the checker's own state in the process
    bool is_instrumented;

    // These are called with the mutex. The first is the library's, and the others NULL at first.
    void (*end_runs)(void);
    void (*check_run)(uintptr_t pc, uintptr_t start, size_t bytes, bool writes);
    void (*signal)(uintptr_t address, enum shmwin_signal_access access); // atomic or volatile

    // How many windows and pending buffers meet each zone of addresses, modulo their number.
    _Atomic uint32_t zones[SHMWIN_ZONES];
};

// The linker sends the program's calls of these to the library, as it does pthread_cond_wait.
// clang-format off
#define SHMWIN_LOCKING_FUNCTIONS(X) \
    X(pthread_mutex_lock, pthread_mutex_t) \
    X(pthread_mutex_trylock, pthread_mutex_t) \
    X(pthread_mutex_unlock, pthread_mutex_t) \
    X(pthread_spin_lock, pthread_spinlock_t) \
    X(pthread_spin_trylock, pthread_spinlock_t) \
    X(pthread_spin_unlock, pthread_spinlock_t) \
    X(pthread_rwlock_rdlock, pthread_rwlock_t) \
    X(pthread_rwlock_wrlock, pthread_rwlock_t) \
    X(pthread_rwlock_unlock, pthread_rwlock_t) \
    X(pthread_barrier_wait, pthread_barrier_t) \
    X(sem_wait, sem_t) \
    X(sem_trywait, sem_t) \
    X(sem_post, sem_t)
// clang-format on
