// This runs in every call that is profiled. libunwind remembers how each frame is laid out, which
// makes it some twenty times faster than the C library's backtrace().
#include "osc_sm/tools/journal/caller.h"

#include "osc_sm/tools/journal/python.h"
#include "osc_sm/tools/journal/sites.h"

#define UNW_LOCAL_ONLY
#include <fnmatch.h>
#include <libunwind.h>

enum { USUAL_FRAMES = 16, MOST_FRAMES = 64, REMEMBERED_BITS = 10 };

enum owner { PROGRAM, MPI_OR_US, MPI4PY, OWNERS = 4 };

static enum owner look_up_owner(uintptr_t address)
{
    const char *path = shmwin_object_at(address).path;
    if (!path)
        return PROGRAM;
    if (fnmatch("*/mpi4py/MPI.*", path, 0) == 0)
        return MPI4PY;
    return fnmatch("*/"
                   "@(mca_|libshmwin_|libmpi.|libmpi_|libopen_mpi.|libopen-pal.|libevent|libcaf_)*("
                   "[!/])",
                   path, FNM_EXTMATCH) == 0
               ? MPI_OR_US
               : PROGRAM;
}

// One word holds both an address and its owner, so threads need no order among them.
static enum owner owner_of(uintptr_t address)
{
    static _Atomic uintptr_t remembered[1 << REMEMBERED_BITS];
    _Atomic uintptr_t *slot =
        &remembered[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - REMEMBERED_BITS)];
    uintptr_t word = atomic_load_explicit(slot, memory_order_relaxed);
    if (word / OWNERS != address) {
        word = address * OWNERS + look_up_owner(address);
        atomic_store_explicit(slot, word, memory_order_relaxed);
    }
    return (enum owner)(word % OWNERS);
}

SHMWIN_INLINE size_t unwind(uintptr_t *stack, int most)
{
    int depth = unw_backtrace((void **)stack, most);
    return depth > 0 ? (size_t)depth : 0;
}

static size_t count_mpi_frames(const uintptr_t *stack, size_t depth)
{
    size_t count = 0;
    while (count < depth && owner_of(stack[count]) == MPI_OR_US)
        count++;
    return count;
}

static uint32_t site_of(const uintptr_t *stack, size_t depth)
{
    uint32_t site = depth && owner_of(*stack) == MPI4PY ? shmwin_python_caller() : 0;
    return site ? site : shmwin_site_of_stack(stack, depth);
}

uint32_t shmwin_caller(void)
{
    uintptr_t stack[MOST_FRAMES];
    size_t depth = unwind(stack, USUAL_FRAMES), skipped = count_mpi_frames(stack, depth);
    if (depth == USUAL_FRAMES && depth - skipped < SHMWIN_SITE_DEPTH) {
        depth = unwind(stack, MOST_FRAMES);
        skipped = count_mpi_frames(stack, depth);
    }
    return site_of(stack + skipped, depth - skipped);
}

uint32_t shmwin_caller_from(uintptr_t return_address)
{
    uintptr_t stack[MOST_FRAMES];
    size_t depth = unwind(stack, MOST_FRAMES), first = 0;
    while (first < depth && return_address - stack[first] > 1)
        first++;
    if (first == depth)
        return shmwin_site_at(return_address);
    stack[first] = return_address;
    first += count_mpi_frames(stack + first, depth - first);
    return site_of(stack + first, depth - first);
}
