// Unwinding takes microseconds. But the frames between us and the program have fixed sizes, so
// where their return addresses stand as they did before, the program's stands at the same distance
// too.
#include "osc_sm/journal/caller.h"

#include "osc_sm/journal/journal.h"
#include "osc_sm/journal/python.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fnmatch.h>
#include <sys/auxv.h>

enum { MOST_FRAMES = 24, MOST_WORDS = 8192, CHAINS = 64, USES_PER_PROOF = 4096 };

// Such return addresses do not stand in the stack as they are, and a search would run off its end.
#ifdef __aarch64__
#define ARE_ADDRESSES_SIGNED (getauxval(AT_HWCAP) & HWCAP_PACA)
#else
#define ARE_ADDRESSES_SIGNED false
#endif

// The return addresses from ours to the program's, and their places above our frame.
struct chain {
    uint16_t length, uses;
    bool is_python;
    uint16_t places[MOST_FRAMES];
    uintptr_t addresses[MOST_FRAMES];
};

static _Thread_local struct chains {
    struct chain of[CHAINS];
    unsigned latest, oldest;
} chains_of_thread;

static bool is_in(const void *address, const char *pattern)
{
    Dl_info info;
    return dladdr(address, &info) && fnmatch(pattern, info.dli_fname, FNM_EXTMATCH) == 0;
}

// The stack between the frames is not ours, which a sanitizer would mind.
__attribute__((no_sanitize("address"))) static bool fits(const struct chain *chain,
                                                         const uintptr_t *stack)
{
    for (int i = 0; i < chain->length - 1; i++)
        if (stack[chain->places[i]] != chain->addresses[i])
            return false;
    return chain->length > 0;
}

__attribute__((no_sanitize("address"))) static uintptr_t word_at(const uintptr_t *stack,
                                                                 size_t place)
{
    return stack[place];
}

static bool find_places(struct chain *chain, const uintptr_t *stack)
{
    uint16_t place = 0;
    for (int i = 0; i < chain->length; i++) {
        while (place < MOST_WORDS && word_at(stack, place) != chain->addresses[i])
            place++;
        if (place == MOST_WORDS)
            return false;
        chain->places[i] = place++;
    }
    return true;
}

SHMWIN_NOINLINE static struct chain unwind(const void *our_caller)
{
    void *frames[MOST_FRAMES];
    struct chain chain = {0};
    int count = backtrace(frames, MOST_FRAMES), frame = 0;
    while (frame < count && frames[frame] != our_caller)
        frame++;
    for (bool is_binding = true; is_binding && frame < count; frame++) {
        chain.addresses[chain.length++] = (uintptr_t)frames[frame];
        chain.is_python = is_in(frames[frame], "*/mpi4py/MPI.*");
        is_binding = is_in(frames[frame],
                           "*/@(mca_osc_|libshmwin_|libmpi.|libmpi_|libopen_mpi.|libcaf_)*([!/])");
    }
    return chain;
}

static uint32_t site_of(const struct chain *chain, uintptr_t address)
{
    uint32_t site = chain->is_python ? shmwin_python_caller() : 0;
    return site ? site : shmwin_site_at(address);
}

// Returns the chain's slot, which is emptied if the chain is due to be proved again.
static struct chain *find_chain(const uintptr_t *stack)
{
    struct chains *chains = &chains_of_thread;
    __asm__("" : "+r"(chains)); // or GCC asks the C library for the address at each use
    unsigned used = chains->oldest < CHAINS ? chains->oldest : CHAINS;
    for (unsigned i = 0, index = chains->latest; i < used;
         i++, index = index + 1 < used ? index + 1 : 0) {
        struct chain *chain = &chains->of[index];
        if (fits(chain, stack)) {
            chains->latest = index;
            if (++chain->uses == USES_PER_PROOF)
                chain->length = 0;
            return chain;
        }
    }
    struct chain *chain = &chains->of[chains->oldest++ % CHAINS];
    chain->length = 0;
    return chain;
}

SHMWIN_NOINLINE uint32_t shmwin_caller(void)
{
    const uintptr_t *stack = __builtin_frame_address(0);
    struct chain *known = find_chain(stack);
    if (known->length)
        return site_of(known, word_at(stack, known->places[known->length - 1]));
    struct chain chain = unwind(__builtin_return_address(0));
    if (!ARE_ADDRESSES_SIGNED && find_places(&chain, stack))
        *known = chain;
    return chain.length ? site_of(&chain, chain.addresses[chain.length - 1]) : 0;
}
