// This runs in every call that is profiled. libunwind remembers how each frame is laid out, which
// makes it some twenty times faster than the C library's backtrace().
#include "osc_sm/tools/journal/caller.h"

#include "osc_sm/tools/journal/python.h"
#include "osc_sm/tools/journal/sites.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <fnmatch.h>
#include <libunwind.h>

enum { USUAL_FRAMES = 16, MOST_FRAMES = 64, REMEMBERED_BITS = 12, NEIGHBOURS = 4 };

// Whose code an address is in. Those from SHMWIN on are left out of a call site.
enum owner { PROGRAM, MPI4PY, SHMWIN, OPEN_MPI, PUBLIC_COLLECTIVE, OWNERS = 8 };

static bool matches(const char *text, const char *pattern)
{
    return text && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static enum owner look_up_owner(uintptr_t address)
{
    const char *path = shmwin_object_at(address).path;
    Dl_info symbol;
    if (matches(path, "*/mpi4py/MPI.*"))
        return MPI4PY;
    if (matches(path, "*/@(mca_*([!/])_shmwin.so|libshmwin_*([!/]))"))
        return SHMWIN;
    if (!matches(path, "*/@(mca_*([!/"
                       "]).so|libmpi.|libmpi_|libopen_mpi.|libopen-pal.|libevent|libcaf_)*([!/])"))
        return PROGRAM;
    return dladdr((void *)(address - 1), &symbol) &&
                   matches(symbol.dli_sname,
                           "?(P)MPI_@(Barrier|Bcast|Reduce|Allreduce|Allgather)?(_c)")
               ? PUBLIC_COLLECTIVE
               : OPEN_MPI;
}

// A cache in which an address may stand in one of a few neighbouring slots. One word holds both the
// address and its owner, so threads need no order among them.
static enum owner owner_of(uintptr_t address)
{
    static _Atomic uintptr_t remembered[(1 << REMEMBERED_BITS) + NEIGHBOURS];
    _Atomic uintptr_t *slot =
        &remembered[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - REMEMBERED_BITS)];
    uintptr_t word = atomic_load_explicit(slot, memory_order_relaxed);
    for (int tried = 1; word && word / OWNERS != address && tried < NEIGHBOURS; tried++)
        word = atomic_load_explicit(++slot, memory_order_relaxed);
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
    while (count < depth && owner_of(stack[count]) >= SHMWIN)
        count++;
    return count;
}

static uint32_t site_of(const uintptr_t *stack, size_t depth)
{
    uint32_t site = depth && owner_of(*stack) == MPI4PY ? shmwin_python_caller() : 0;
    return site ? site : shmwin_site_of_stack(stack, depth);
}

// Returns the depth. It goes deep only if the first frames are mostly MPI's.
SHMWIN_INLINE size_t unwind_into_program(uintptr_t stack[MOST_FRAMES], size_t *mpi_frames)
{
    size_t depth = unwind(stack, USUAL_FRAMES);
    *mpi_frames = count_mpi_frames(stack, depth);
    if (depth == USUAL_FRAMES && depth - *mpi_frames < SHMWIN_SITE_DEPTH) {
        depth = unwind(stack, MOST_FRAMES);
        *mpi_frames = count_mpi_frames(stack, depth);
    }
    return depth;
}

uint32_t shmwin_caller(void)
{
    uintptr_t stack[MOST_FRAMES];
    size_t mpi_frames, depth = unwind_into_program(stack, &mpi_frames);
    return site_of(stack + mpi_frames, depth - mpi_frames);
}

bool shmwin_caller_of_collective(uint32_t *site)
{
    uintptr_t stack[MOST_FRAMES];
    size_t mpi_frames, depth = unwind_into_program(stack, &mpi_frames), outer = mpi_frames;
    while (outer && owner_of(stack[outer - 1]) == OPEN_MPI)
        outer--;
    if (!outer || owner_of(stack[outer - 1]) != PUBLIC_COLLECTIVE)
        return false;
    *site = site_of(stack + mpi_frames, depth - mpi_frames);
    return true;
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
