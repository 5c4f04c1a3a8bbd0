// The fences and hints to the CPU that C11 cannot spell cheaply.
#pragma once

#include "shmem/base.h"

#include <stdatomic.h>

// Orders every earlier load and store before every later one.
SHMWIN_INLINE void shmwin_fence_full(void)
{
#if defined __x86_64__
    // The compiler's own fence is a locked instruction on the word that holds the return address,
    // which stalls `ret`.
    __asm__ volatile("lock addl $0, -64(%%rsp)" ::: "memory", "cc");
#else
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

// Makes a full fence of the sequentially consistent read-modify-write just before it.
SHMWIN_INLINE void shmwin_fence_after_update(void)
{
#if defined __x86_64__
    atomic_signal_fence(memory_order_seq_cst); // a locked instruction is one already
#else
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

// Starts to fetch a line that the caller is going to write.
SHMWIN_INLINE void shmwin_prefetch_to_write(const void *address)
{
#if defined __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)address)); // the builtin needs a -march for this
#else
    __builtin_prefetch(address, 1);
#endif
}

SHMWIN_INLINE void shmwin_pause(void)
{
#if defined __x86_64__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("isb" ::: "memory"); // `yield` takes no time on most cores
#endif
}
