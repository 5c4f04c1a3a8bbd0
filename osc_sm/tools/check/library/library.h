// What the files of libshmwin_check.so have in common. The library takes the place of
// ThreadSanitizer's runtime, and does next to nothing unless a job is being checked.
#pragma once

#include "osc_sm/tools/check/library/runtime.h"

#define EXPORT __attribute__((visibility("default")))
#define DEFINE(type, name, ...) \
    EXPORT type name(__VA_ARGS__); \
    type name(__VA_ARGS__)
#define CALLER ((uintptr_t)__builtin_return_address(0))
#define FAST_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

// The function that the linker's --wrap has replaced by __wrap_`name`. It is looked up on first
// use, since this library is linked against no OpenMP runtime, and against an old C library.
#define REAL(name) \
    __extension__({ \
        static void *_Atomic found; \
        if (found == NULL) \
            found = shmwin_find_real(#name, CALLER); \
        (__typeof__(&__wrap_##name))(uintptr_t)found; \
    })
void *shmwin_find_real(const char *name, uintptr_t caller);

extern EXPORT struct shmwin_runtime shmwin_check_runtime;
extern __attribute__((visibility("hidden"))) FAST_THREAD_LOCAL struct shmwin_thread shmwin_thread;

// Takes the mutex, unless it returns NULL.
const struct shmwin_hooks *shmwin_enter(void);
void shmwin_leave(void);

// Words outside windows matter only between threads.
SHMWIN_INLINE bool shmwin_may_give_order(const volatile void *word)
{
    return shmwin_is_watched(&shmwin_check_runtime, (uintptr_t)word) ||
           atomic_load_explicit(&shmwin_check_runtime.has_threads, memory_order_relaxed);
}

void shmwin_signal(const volatile void *word, enum shmwin_signal signal);

// A thread has a clock of its own only while it runs code whose synchronisation we can see.
// Otherwise it counts as the main thread, which hides races but invents none. These calls nest.
void shmwin_begin_own_clock(void);
void shmwin_end_own_clock(void);

// For a construct whose order we cannot follow: from now on, all threads count as one.
void shmwin_merge_threads(void);
