// What the checker in libshmwin_tools.so shares with the libraries that stand between the program
// and the system: libshmwin_check.so, which the compiler's instrumentation calls, and
// libshmwin_check_system.so, which stands in front of the C library.
#pragma once

#include "osc_sm/tools/race/shadow.h"

#include <pthread.h>

// Addresses are watched in zones of 64 KiB, so that most accesses are dismissed with one load.
enum { SHMWIN_ZONE_BITS = 16, SHMWIN_ZONES = 1 << 16 };

// What a thread does to a word that gives order: an atomic, a lock, or a stand-in for some event.
enum shmwin_signal {
    SHMWIN_RELEASE,       // before the write
    SHMWIN_ACQUIRE,       // after the read
    SHMWIN_RELAXED_WRITE, // passes on only what came before the thread's last fence
    SHMWIN_RELAXED_READ,  // takes effect at the thread's next fence
    SHMWIN_FENCE,         // has no word
};

// Accesses that one instruction has made at regular distances, with no synchronisation between.
struct shmwin_run {
    struct shmwin_strip strip;
    enum shmwin_touch kind;
    uint32_t site;
    bool is_single; // it is one load or store
    bool is_latest; // no later run of its thread has begun
};

struct shmwin_thread {
    bool is_in_checker; // it holds the mutex, so what it does is ours and not the program's
    bool is_new;        // pthread_create has started it, and it has run no instrumented code yet
    unsigned mpi_calls; // that it is in
    unsigned number;    // 0 if it counts as the rank's main thread
};

struct shmwin_fault {
    uintptr_t address, instruction;
    struct shmwin_strip copy; // the bytes of the memcpy or memset that it is in, if any
    bool writes;
    bool has_small_stack; // the handler must do as little as it can
};

// The checker's side.
struct shmwin_hooks {
    // These are called with the mutex.
    uint32_t (*site_of_stack)(const uintptr_t *return_addresses, size_t count);
    void (*announce)(enum shmwin_touch kind); // an instrumented access is about to be made
    void (*check_run)(const struct shmwin_run *run);
    void (*note_hot_write)(uintptr_t address, size_t bytes, uint32_t site);
    void (*signal)(uintptr_t address, enum shmwin_signal signal);
    void (*access_volatile)(uintptr_t address, size_t bytes, bool writes, uint32_t site);

    // These take the mutex themselves. If pause_sampling returns true, resume_sampling must follow.
    bool (*pause_sampling)(uintptr_t start, size_t bytes);
    void (*resume_sampling)(void);
    void (*end_sampling)(void); // on all ranks
    void (*check_transfer)(uintptr_t start, size_t bytes, bool writes, const void *caller);
    void (*check_free)(uintptr_t start, size_t bytes, bool is_gone); // or else it may have moved
    bool (*take_fault)(const struct shmwin_fault *fault); // false if the fault is the program's
};

struct shmwin_runtime {
    const struct shmwin_hooks *_Atomic hooks; // NULL unless a job is being checked
    bool is_instrumented;
    atomic_bool has_threads;        // that have clocks of their own, or soon will
    atomic_bool are_threads_merged; // they have none after all
    atomic_bool is_sampling;        // there is a window whose pages may be protected
    atomic_bool is_armed;           // and they are now
    atomic_bool forbids_sampling;   // the process makes system calls whose buffers we cannot see
    unsigned thread_number;         // of the mutex's holder

    struct shmwin_thread *(*thread)(void);
    // The mutex guards all of the checker's state in the process.
    void (*lock)(void);
    bool (*try_lock)(void); // for callers who may hold a lock that the mutex's holder wants
    void (*unlock)(void);
    // With the mutex: checks the runs of all threads that count as the calling one.
    void (*end_runs)(void);
    void (*signal)(const volatile void *word, enum shmwin_signal signal);

    // Installs the handler of SIGSEGV. NULL without libshmwin_check_system.so.
    void (*catch_faults)(void);

    // How many windows and operations' buffers meet each zone, modulo the number of zones.
    _Atomic uint32_t zones[SHMWIN_ZONES];
};

SHMWIN_INLINE bool shmwin_is_watched(const struct shmwin_runtime *runtime, uintptr_t address)
{
    return atomic_load_explicit(&runtime->zones[(address >> SHMWIN_ZONE_BITS) % SHMWIN_ZONES],
                                memory_order_relaxed);
}

static inline bool shmwin_is_any_watched(const struct shmwin_runtime *runtime, uintptr_t start,
                                         size_t bytes)
{
    size_t zones = shmwin_min(bytes >> SHMWIN_ZONE_BITS, SHMWIN_ZONES);
    for (size_t i = 0; bytes && i <= zones; i++)
        if (shmwin_is_watched(runtime, start + (i << SHMWIN_ZONE_BITS)))
            return true;
    return bytes && shmwin_is_watched(runtime, start + bytes - 1);
}

// NULL if the calling thread has nothing to tell the checker.
static inline const struct shmwin_hooks *shmwin_hooks_of(struct shmwin_runtime *runtime)
{
    const struct shmwin_hooks *hooks = runtime->hooks;
    return hooks && !runtime->thread()->is_in_checker ? hooks : NULL;
}

// The command sets this for the ranks of a job that it checks.
#define SHMWIN_CHECK_VARIABLE "OMPI_MCA_osc_shmwin_races_dir"
