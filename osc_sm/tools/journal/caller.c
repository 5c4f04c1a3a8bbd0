// Unwinding takes microseconds. But the frames between us and the program have fixed sizes, so
// where their return addresses stand as they did before, the program's stands at the same distance
// too.
#include "osc_sm/tools/journal/caller.h"

#include "osc_sm/tools/journal/journal.h"
#include "osc_sm/tools/journal/python.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unwind.h>

enum { MOST_FRAMES = 24, MOST_WORDS = 8192, CHAINS = 64, USES_PER_PROOF = 4096 };

// There a call pushes the return address, so it stands at the top of the callee's frame.
#ifdef __x86_64__
#define CALLS_PUSH true
#else
#define CALLS_PUSH false
#endif

// Such return addresses do not stand in the stack as they are.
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

struct search {
    uintptr_t address;
    const char *file;
};

static int find_file(struct dl_phdr_info *object, size_t size, void *context)
{
    struct search *search = context;
    (void)size;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD &&
            search->address - object->dlpi_addr - part->p_vaddr < part->p_memsz)
            search->file = object->dlpi_name;
    return search->file != NULL;
}

// dladdr would also go through all of the file's symbols.
static const char *file_of(uintptr_t address)
{
    struct search search = {address, NULL};
    return dl_iterate_phdr(find_file, &search) ? search.file : "";
}

static bool matches(const char *file, const char *pattern)
{
    return fnmatch(pattern, file, FNM_EXTMATCH) == 0;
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

// Loaded on first use, as the C library does for backtrace(), which does not tell where frames end.
static struct {
    __typeof__(_Unwind_Backtrace) *walk;
    __typeof__(_Unwind_GetIP) *return_address;
    __typeof__(_Unwind_GetCFA) *frame_end;
} unwinder;

static void load_unwinder(void)
{
    void *library = dlopen("libgcc_s.so.1", RTLD_NOW);
    if (!library)
        return;
    *(void **)&unwinder.walk = dlsym(library, "_Unwind_Backtrace");
    *(void **)&unwinder.return_address = dlsym(library, "_Unwind_GetIP");
    *(void **)&unwinder.frame_end = dlsym(library, "_Unwind_GetCFA");
}

struct unwinding {
    const uintptr_t *stack;
    uintptr_t our_caller;
    size_t frame_start; // the place where the last frame ended
    bool has_places;
    struct chain chain;
};

// A frame may also hold stale copies of its return address. Then this fails.
static bool find_place(const struct unwinding *unwinding, uintptr_t address, size_t frame_end,
                       uint16_t *place)
{
    int found = 0;
    for (size_t at = CALLS_PUSH ? frame_end - 1 : unwinding->frame_start;
         frame_end < MOST_WORDS && at < frame_end; at++)
        if (word_at(unwinding->stack, at) == address) {
            *place = (uint16_t)at;
            found++;
        }
    return found == 1;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *context)
{
    struct unwinding *unwinding = context;
    struct chain *chain = &unwinding->chain;
    uintptr_t address = unwinder.return_address(frame);
    if (!chain->length && address != unwinding->our_caller)
        return _URC_NO_REASON;
    size_t frame_end = (unwinder.frame_end(frame) - (uintptr_t)unwinding->stack) / sizeof address;
    unwinding->has_places &=
        find_place(unwinding, address, frame_end, &chain->places[chain->length]);
    unwinding->frame_start = frame_end;
    chain->addresses[chain->length++] = address;
    const char *file = file_of(address);
    chain->is_python = matches(file, "*/mpi4py/MPI.*");
    bool is_binding =
        matches(file, "*/@(mca_|libshmwin_|libmpi.|libmpi_|libopen_mpi.|libcaf_)*([!/])");
    return is_binding && chain->length < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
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

SHMWIN_NOINLINE static uint32_t unwind(const uintptr_t *stack, uintptr_t our_caller,
                                       struct chain *slot)
{
    struct unwinding unwinding = {stack, our_caller, 0, !ARE_ADDRESSES_SIGNED, {0}};
    const struct chain *chain = &unwinding.chain;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_unwinder);
    if (unwinder.walk)
        unwinder.walk(add_frame, &unwinding);
    if (unwinding.has_places)
        *slot = *chain;
    return chain->length ? site_of(chain, chain->addresses[chain->length - 1]) : 0;
}

SHMWIN_NOINLINE uint32_t shmwin_caller(void)
{
    const uintptr_t *stack = __builtin_frame_address(0);
    struct chain *known = find_chain(stack);
    if (known->length)
        return site_of(known, word_at(stack, known->places[known->length - 1]));
    uint32_t site = unwind(stack, (uintptr_t)__builtin_return_address(0), known);
    __asm__ volatile(""); // no tail call, which would give up the frame that `stack` names
    return site;
}
