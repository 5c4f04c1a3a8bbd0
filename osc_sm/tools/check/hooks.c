#include "osc_sm/tools/check/hooks.h"

#include "osc_sm/tools/check/accesses/freed.h"
#include "osc_sm/tools/check/accesses/pending.h"
#include "osc_sm/tools/check/accesses/plain.h"
#include "osc_sm/tools/check/accesses/polls.h"
#include "osc_sm/tools/check/accesses/signals.h"
#include "osc_sm/tools/check/accesses/volatiles.h"
#include "osc_sm/tools/check/sampling/sampling.h"
#include "osc_sm/tools/check/sampling/section.h"
#include "osc_sm/tools/journal/caller.h"
#include "osc_sm/tools/journal/python.h"
#include "osc_sm/tools/journal/sites.h"

#include <fnmatch.h>

static void check_run(const struct shmwin_run *run)
{
    struct shmwin_access access = shmwin_access_by_us(run->kind, run->site);
    shmwin_signals_catch_up();
    access.traits |= shmwin_polls_note_run(run);
    if (run->kind >= SHMWIN_CPU_READ)
        access.traits |= SHMWIN_MAY_BE_FLAG;
    shmwin_plain_access(run->strip, access);
}

static void signal_at(uintptr_t address, enum shmwin_signal signal)
{
    struct shmwin_word word =
        signal == SHMWIN_FENCE ? (struct shmwin_word){0} : shmwin_word_at(address);
    bool writes = signal == SHMWIN_RELEASE || signal == SHMWIN_RELAXED_WRITE;
    if (word.clock)
        shmwin_sampling_give_way(writes ? SHMWIN_CPU_WRITE : SHMWIN_CPU_READ);
    shmwin_signal_word(word, signal);
}

static void access_volatile(uintptr_t address, size_t bytes, bool writes, uint32_t site)
{
    shmwin_sampling_give_way(writes ? SHMWIN_STORE : SHMWIN_LOAD);
    shmwin_volatile_access(address, bytes, writes, site);
}

static bool pause_sampling(uintptr_t start, size_t bytes)
{
    if (!shmwin_sampling_covers(start, bytes))
        return false;
    shmwin_runtime->lock();
    shmwin_sampling_pause();
    shmwin_runtime->unlock();
    return true;
}

static void resume_sampling(void)
{
    shmwin_check_enter();
    shmwin_sampling_resume();
    shmwin_check_leave();
}

// Open MPI moves a message's bytes when it likes, in any call or in a thread of its own.
static bool is_of_mpi(const void *caller)
{
    const char *path = shmwin_object_at((uintptr_t)caller).path;
    return shmwin_runtime->thread()->mpi_calls ||
           (path && fnmatch("*/@(mca_|libmca_|libmpi.|libopen|libucs|libfabric)*([!/])", path,
                            FNM_EXTMATCH) == 0);
}

static void check_transfer(uintptr_t start, size_t bytes, bool writes, const void *caller)
{
    if (is_of_mpi(caller))
        return;
    // A script's line needs the interpreter's lock, which is worth it only for a shared window.
    uint32_t site = shmwin_sampling_covers(start, bytes) ? shmwin_python_caller_if_free() : 0;
    site = site ? site : shmwin_caller();
    shmwin_runtime->lock();
    shmwin_signals_catch_up();
    shmwin_assume_polled_operations();
    shmwin_plain_access((struct shmwin_strip){start, 0, bytes, 1},
                        shmwin_access_by_us(writes ? SHMWIN_STORE : SHMWIN_LOAD, site));
    shmwin_runtime->unlock();
}

// Any code frees memory, with any locks held. Only the freeing of a window's needs a call site.
static void check_free(uintptr_t start, size_t bytes, bool is_gone)
{
    if (!shmwin_runtime->try_lock())
        return;
    if (shmwin_runtime->has_threads) {
        shmwin_signals_catch_up();
        shmwin_runtime->end_runs();
        shmwin_pending_reuse(start, bytes);
    }
    bool is_exposed = is_gone && shmwin_freed_is_exposed(start, bytes);
    shmwin_runtime->unlock();
    if (!is_exposed)
        return;
    uint32_t site = shmwin_caller();
    shmwin_runtime->lock();
    shmwin_signals_catch_up();
    shmwin_freed_block(start, bytes, site);
    shmwin_runtime->unlock();
}

static bool take_fault(const struct shmwin_fault *fault)
{
    if (shmwin_sampling_covers(fault->address, 1))
        return shmwin_sampling_take_fault(fault);
    if (!shmwin_freed_has(fault->address) || fault->address == fault->instruction ||
        fault->has_small_stack || shmwin_runtime->thread()->is_in_checker)
        return false;
    uint32_t site = shmwin_site_of_fault(fault);
    shmwin_runtime->lock();
    shmwin_freed_report(fault->address, fault->writes, site);
    shmwin_runtime->unlock();
    return true;
}

const struct shmwin_hooks shmwin_check_hooks = {
    .site_of_stack = shmwin_site_of_stack,
    .announce = shmwin_sampling_give_way,
    .check_run = check_run,
    .note_hot_write = shmwin_plain_hot_write,
    .signal = signal_at,
    .access_volatile = access_volatile,
    .pause_sampling = pause_sampling,
    .resume_sampling = resume_sampling,
    .end_sampling = shmwin_sampling_end,
    .check_transfer = check_transfer,
    .check_free = check_free,
    .take_fault = take_fault,
};
