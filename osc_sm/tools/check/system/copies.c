// Notes the bytes of a memcpy or memset while it runs. If it faults, all of its bytes on that page
// are then known, and not just the one that it happened to touch first.
#include "osc_sm/tools/check/system/copies.h"

#include "osc_sm/tools/check/system/system.h"

// A shorter copy may be a compiler's way to move a flag.
enum { SHORTEST_COPY = 17 };

static _Thread_local __attribute__((tls_model("initial-exec"))) volatile struct copy {
    uintptr_t to, from;
    size_t bytes; // 0 if there is none
} current;

struct shmwin_strip shmwin_copy_around(uintptr_t address, bool writes)
{
    uintptr_t start = writes ? current.to : current.from;
    return (struct shmwin_strip){start, 0, address - start < current.bytes ? current.bytes : 0, 1};
}

// These two serve until the C library's are looked up, which may itself copy.
static void *move_bytes(void *to, const void *from, size_t bytes)
{
    volatile char *target = to;
    for (size_t i = 0; i < bytes; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : bytes - 1 - i;
        target[at] = ((const char *)from)[at];
    }
    return to;
}

static void *set_bytes(void *to, int byte, size_t bytes)
{
    while (bytes)
        ((volatile char *)to)[--bytes] = (char)byte;
    return to;
}

static __typeof__(&move_bytes) _Atomic next_move = move_bytes;
static __typeof__(&set_bytes) _Atomic next_set = set_bytes;

__attribute__((constructor)) static void find_functions(void)
{
    next_move = (__typeof__(&move_bytes))(uintptr_t)dlsym(RTLD_NEXT, "memmove");
    next_set = (__typeof__(&set_bytes))(uintptr_t)dlsym(RTLD_NEXT, "memset");
}

SHMWIN_INLINE bool may_fault(size_t bytes)
{
    return bytes >= SHORTEST_COPY &&
           atomic_load_explicit(&shmwin_check_runtime.is_armed, memory_order_relaxed);
}

// The handler of the fault makes copies of its own.
#define NOTED(call, from) \
    if (!may_fault(bytes)) \
        return call; \
    struct copy outer = current; \
    current = (struct copy){(uintptr_t)to, (uintptr_t)(from), bytes}; \
    call; \
    current = outer; \
    return to

INTERPOSE(void *, memmove, void *to, const void *from, size_t bytes)
{
    NOTED(next_move(to, from, bytes), from);
}

INTERPOSE(void *, memcpy, void *to, const void *from, size_t bytes)
{
    NOTED(next_move(to, from, bytes), from);
}

INTERPOSE(void *, memset, void *to, int byte, size_t bytes)
{
    NOTED(next_set(to, byte, bytes), NULL);
}
