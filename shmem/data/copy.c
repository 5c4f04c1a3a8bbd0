#include "shmem/data/copy.h"

#include "shmem/data/choice.h"
#include "shmem/data/kernels.h"

enum {
    LOOP_FROM = 512,         // below this the C library's straight-line code beats a loop
    CHOICE_ABOVE = 16 << 10, // both sides of a longer copy may not fit the first cache
    CHOICE_CLASSES = 3,
};

static bool overlap(const void *a, const void *b, size_t bytes)
{
    return (uintptr_t)a - (uintptr_t)b < bytes || (uintptr_t)b - (uintptr_t)a < bytes;
}

// The C library's string instructions win on some CPUs, and lose on others.
SHMWIN_NOINLINE static void copy_by_choice(void *to, const void *from, size_t bytes)
{
    static _Thread_local struct shmwin_choice choices[CHOICE_CLASSES];
    size_t doublings = 63U - (unsigned)__builtin_clzl(bytes / CHOICE_ABOVE);
    struct shmwin_choice *choice = &choices[shmwin_min(doublings, CHOICE_CLASSES - 1)];
    struct shmwin_pick pick = shmwin_choice_pick(choice, 2);
    uint64_t start = pick.is_timed ? shmwin_now_ns() : 0;
    if (pick.way)
        memmove(to, from, bytes);
    else
        shmwin_copy_by_vectors(to, from, bytes);
    if (pick.is_timed)
        shmwin_choice_note(choice, pick, shmwin_cost_since(start, bytes));
}

void shmwin_copy_long(void *to, const void *from, size_t bytes)
{
    if (bytes > CHOICE_ABOVE)
        copy_by_choice(to, from, bytes);
    else
        shmwin_copy_by_vectors(to, from, bytes);
}

void shmwin_copy_by_vectors(void *to, const void *from, size_t bytes)
{
    if (bytes < LOOP_FROM || overlap(to, from, bytes))
        memmove(to, from, bytes);
    else
        shmwin_kernels->copy((uintptr_t)to, 0, (uintptr_t)from, 0, bytes, 1);
}

void shmwin_copy_by_string(void *to, const void *from, size_t bytes)
{
#ifdef __x86_64__
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
#else
    memcpy(to, from, bytes);
#endif
}

void shmwin_copy_streaming(void *to, const void *from, size_t bytes)
{
    if (bytes < LOOP_FROM)
        memmove(to, from, bytes);
    else
        shmwin_kernels->stream((uintptr_t)to, 0, (uintptr_t)from, 0, bytes, 1);
}
