#include "osc_sm/tools/check/library/stack.h"

#include <dlfcn.h>

enum { KEPT_FRAMES = 48, SHOWN_FRAMES = 8 };

#define MIX UINT64_C(0x9e3779b97f4a7c15)

FAST_THREAD_LOCAL uintptr_t shmwin_stack_hash;
static FAST_THREAD_LOCAL uintptr_t frames[KEPT_FRAMES];
static FAST_THREAD_LOCAL size_t depth;

// A thread gets a clock if the program has started it, directly or as a std::thread. One from a
// library's pool is handed its work in ways that we do not see.
SHMWIN_COLD static void meet_new_thread(uintptr_t caller)
{
    Dl_info info;
    shmwin_thread.is_new = false;
    if (dladdr((void *)caller, &info) &&
        (strstr(info.dli_fname, "libshmwin_check_system") || strstr(info.dli_fname, "libstdc++")) &&
        (shmwin_check_runtime.has_threads || !shmwin_check_runtime.hooks)) {
        shmwin_signal(&shmwin_thread, SHMWIN_RELEASE); // the main clock has seen its creation
        shmwin_begin_own_clock();
        shmwin_signal(&shmwin_thread, SHMWIN_ACQUIRE);
    }
}

DEFINE(void, __tsan_func_entry, void *caller)
{
    if (SHMWIN_LIKELY(depth < KEPT_FRAMES)) {
        frames[depth] = (uintptr_t)caller;
        shmwin_stack_hash += (uintptr_t)caller * MIX;
    }
    depth++;
    if (SHMWIN_UNLIKELY(shmwin_thread.is_new))
        meet_new_thread((uintptr_t)caller);
}

// A coroutine may leave a function that another thread has entered.
DEFINE(void, __tsan_func_exit, void)
{
    if (SHMWIN_LIKELY(depth && --depth < KEPT_FRAMES))
        shmwin_stack_hash -= frames[depth] * MIX;
}

uint32_t shmwin_site_with_callers(const struct shmwin_hooks *hooks, uintptr_t pc)
{
    uintptr_t stack[SHOWN_FRAMES] = {pc};
    size_t count = 1;
    for (; depth <= KEPT_FRAMES && count <= depth && count < SHOWN_FRAMES; count++)
        stack[count] = frames[depth - count];
    return hooks->site_of_stack(stack, count);
}
