// What the files of libshmwin_check_system.so have in common. "shmwin check" preloads that library,
// so that it stands in front of the C library for the program and for all that the program loads.
#pragma once

#include "osc_sm/tools/check/library/runtime.h"

#include <dlfcn.h>

// In libshmwin_check.so, which is preloaded too.
extern __attribute__((visibility("default"))) struct shmwin_runtime shmwin_check_runtime;

// Defines the symbol `name`. Its name in C is another, since the C library's headers may make a
// macro or an inline function of `name`.
#define DECLARE(type, name, ...) \
    __attribute__((visibility("default"))) type on_##name(__VA_ARGS__) __asm__(#name)
#define INTERPOSE(type, name, ...) \
    DECLARE(type, name, __VA_ARGS__); \
    type on_##name(__VA_ARGS__)

// The definition that ours hides.
#define NEXT(name) \
    __extension__({ \
        static void *_Atomic found; \
        if (found == NULL) \
            found = dlsym(RTLD_NEXT, #name); \
        (__typeof__(&on_##name))(uintptr_t)found; \
    })

#define UNPACK(...) __VA_ARGS__

// NULL unless the checker is to hear of these bytes.
static inline const struct shmwin_hooks *shmwin_hooks_for(const void *start, size_t bytes)
{
    return shmwin_check_runtime.hooks &&
                   shmwin_is_any_watched(&shmwin_check_runtime, (uintptr_t)start, bytes)
               ? shmwin_hooks_of(&shmwin_check_runtime)
               : NULL;
}
