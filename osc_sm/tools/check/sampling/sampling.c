#include "osc_sm/tools/check/sampling/sampling.h"

#include "osc_sm/tools/check/accesses/pending.h"
#include "osc_sm/tools/check/sampling/instruction.h"
#include "osc_sm/tools/check/sampling/pages.h"
#include "osc_sm/tools/journal/caller.h"
#include "osc_sm/tools/journal/journal.h"
#include "osc_sm/tools/journal/python.h"
#include "osc_sm/tools/journal/sites.h"
#include "shmem/sync/wait.h"

#include <gnu/libc-version.h>
#include <sys/mman.h>

// Sampling may take half a second, and an eighth of the run beyond that.
enum { MOST_AREAS = 1024, FREE_NS = 500 * 1000 * 1000, SHARE_OF_TIME = 8 };

enum { ARMED = PROT_NONE, READABLE = PROT_READ, OPEN = PROT_READ | PROT_WRITE };

// They are read without the mutex. One that is unused has no bytes.
static struct area {
    _Atomic uintptr_t start;
    _Atomic size_t bytes;
} areas[MOST_AREAS];
static _Atomic size_t area_count;

static int protection = ARMED; // of all areas, but for the pages that are open
// It rises before and after pages are protected, so that no fault of ours finds it unchanged.
static _Atomic unsigned changes;
static unsigned pauses;
static bool is_paused_for_operations, is_stopped;
static bool has_run_unseen; // the program has, since the last MPI call
static atomic_bool is_abandoned, *has_ended_for_all;
static uint64_t spent_ns;

bool shmwin_sampling_covers(uintptr_t start, size_t bytes)
{
    for (const struct area *area = areas; bytes && area < areas + area_count; area++)
        if (area->bytes && (start - area->start < area->bytes || area->start - start < bytes))
            return true;
    return false;
}

static void protect_areas(int new_protection)
{
    changes++;
    for (const struct area *area = areas; area < areas + area_count; area++)
        if (area->bytes)
            mprotect((void *)area->start, area->bytes, new_protection);
    changes++;
}

static void close_pages(void)
{
    if (!shmwin_pages_are_open())
        return;
    uint64_t start_ns = shmwin_now_ns();
    changes++;
    shmwin_pages_close();
    changes++;
    spent_ns += shmwin_now_ns() - start_ns;
}

// The other ranks hear that we are unguarded before we can write, and the opposite only afterwards.
static void protect(int new_protection)
{
    if (protection == new_protection)
        return;
    close_pages();
    uint64_t start_ns = shmwin_now_ns();
    if (new_protection == OPEN)
        shmwin_pages_set_unguarded(true);
    protect_areas(new_protection);
    if (protection == OPEN)
        shmwin_pages_set_unguarded(false);
    protection = new_protection;
    shmwin_runtime->is_armed = protection != OPEN;
    spent_ns += shmwin_now_ns() - start_ns;
}

static void run_unseen(void)
{
    if (!has_run_unseen)
        shmwin_pages_set_unseen_until(UINT32_MAX);
    has_run_unseen = true;
    protect(OPEN);
}

// The child may write any page at any time, so a changed byte no longer tells who wrote it.
static void before_fork(void)
{
    if (area_count)
        shmwin_pages_set_unguarded(true);
}

static void open_in_child(void)
{
    protect_areas(OPEN);
}

bool shmwin_sampling_start(void)
{
    is_stopped = false;
    if (!has_ended_for_all) {
        has_ended_for_all = shmwin_journal_share("sampling", sizeof *has_ended_for_all);
        pthread_atfork(before_fork, NULL, open_in_child);
    }
    return has_ended_for_all && shmwin_pages_start();
}

void shmwin_sampling_stop(void)
{
    is_stopped = true;
    if (area_count)
        protect(OPEN);
}

void shmwin_sampling_add(const struct shmwin_watched *watched)
{
    struct shmwin_span bounds = watched->bounds;
    struct area *area = areas;
    if (watched->window->flavor != MPI_WIN_FLAVOR_SHARED || !bounds.high ||
        !shmwin_runtime->catch_faults)
        return;
    while (area < areas + area_count && area->bytes)
        area++;
    if (area == areas + MOST_AREAS) { // a flag in this window would go unnoticed
        shmwin_sampling_pause();
        return;
    }
    shmwin_runtime->catch_faults();
    area->start = (uintptr_t)bounds.low;
    area->bytes = (size_t)(bounds.high - bounds.low);
    area_count += area == areas + area_count;
    shmwin_runtime->is_sampling = true;
    shmwin_runtime->is_armed = protection != OPEN;
    changes++;
    mprotect((void *)area->start, area->bytes, protection);
}

void shmwin_sampling_remove(const struct shmwin_watched *watched)
{
    close_pages();
    for (struct area *area = areas; area < areas + area_count; area++) {
        if (area->bytes && area->start == (uintptr_t)watched->bounds.low) {
            mprotect((void *)area->start, area->bytes, OPEN);
            area->bytes = 0;
        }
    }
    while (area_count && !areas[area_count - 1].bytes)
        area_count--;
    shmwin_runtime->is_sampling = area_count > 0;
}

// Instrumented code has shown us its flags. Any other may have read one while we did not look.
void shmwin_sampling_settle(void)
{
    close_pages();
    if (!has_run_unseen)
        return;
    has_run_unseen = false;
    shmwin_journal->unsampled_stretches++;
    shmwin_doubt_note_access();
    if (!shmwin_runtime->is_instrumented)
        shmwin_doubt_raise();
    if (!is_abandoned && !shmwin_runtime->has_threads)
        shmwin_pages_set_unseen_until(shmwin_clock_stamp(shmwin_own_clock()));
}

// With threads that have their own clocks, we could not tell whose a changed byte is.
static bool may_sample(void)
{
    return !pauses && !is_paused_for_operations && !is_stopped && !is_abandoned &&
           !*has_ended_for_all && !shmwin_runtime->has_threads &&
           !shmwin_runtime->forbids_sampling &&
           spent_ns < FREE_NS + (shmwin_now_ns() - shmwin_journal->start_ns) / SHARE_OF_TIME;
}

void shmwin_sampling_go_on(void)
{
    is_paused_for_operations &= !shmwin_pending_is_none();
    shmwin_doubt_renew();
    if (!shmwin_runtime->is_sampling)
        return;
    if (may_sample())
        protect(ARMED);
    else
        run_unseen();
}

void shmwin_sampling_pause(void)
{
    pauses++;
    if (area_count)
        protect(OPEN);
}

void shmwin_sampling_resume(void)
{
    pauses -= pauses > 0;
}

void shmwin_sampling_pause_for_operations(void)
{
    is_paused_for_operations = true;
    protect(OPEN);
}

void shmwin_sampling_end(void)
{
    *has_ended_for_all = true;
}

// After a load, a library's stores can still be sampled.
void shmwin_sampling_give_way(enum shmwin_touch kind)
{
    if (!area_count || protection == OPEN)
        return;
    if (shmwin_touch_writes(kind) || shmwin_runtime->has_threads)
        run_unseen();
    else
        protect(READABLE);
}

// For a fault where we can neither take the mutex nor do much else.
static void abandon(void)
{
    struct shmwin_thread *thread = shmwin_runtime->thread();
    bool was_in_checker = thread->is_in_checker;
    if (!atomic_exchange(&is_abandoned, true))
        shmwin_pages_set_unguarded(true);
    shmwin_pages_set_unseen_until(UINT32_MAX);
    shmwin_doubt_raise();
    thread->is_in_checker = true;
    protect_areas(OPEN);
    thread->is_in_checker = was_in_checker;
}

uint32_t shmwin_site_of_fault(const struct shmwin_fault *fault)
{
    uint32_t in_script = shmwin_python_caller_if_free();
    return in_script ? in_script : shmwin_caller_from(fault->instruction + 1);
}

static enum shmwin_instruction classify(const struct shmwin_fault *fault)
{
    enum shmwin_instruction kind = shmwin_instruction_at((const uint8_t *)fault->instruction);
    bool may_load_more = kind != SHMWIN_ON_ATOMIC && !fault->writes && !fault->copy.size &&
                         shmwin_object_at(fault->instruction).base ==
                             shmwin_object_at((uintptr_t)gnu_get_libc_version).base;
    return may_load_more ? SHMWIN_ON_SURROUNDINGS : kind;
}

// MPI's own accesses are not the program's. After an atomic, anything may be ordered.
static void sample(const struct shmwin_fault *fault, bool may_sample_it,
                   enum shmwin_instruction instruction, uint32_t site)
{
    if (protection != OPEN &&
        !(may_sample_it && may_sample() && shmwin_pages_open(fault, instruction, site)))
        run_unseen();
}

// Another thread may have opened the page since it faulted, so the access always gets a second try.
// If it faults again with no page protected in between, the cause is not ours.
bool shmwin_sampling_take_fault(const struct shmwin_fault *fault)
{
    static _Thread_local struct {
        uintptr_t address;
        unsigned changes;
    } last;
    const struct shmwin_thread *thread = shmwin_runtime->thread();
    if (fault->address == fault->instruction ||
        (last.address == fault->address && last.changes == changes))
        return false;
    if (thread->is_in_checker || fault->has_small_stack || is_abandoned) {
        abandon();
        return true;
    }
    uint64_t start_ns = shmwin_now_ns();
    enum shmwin_instruction instruction = classify(fault);
    bool is_of_program = !thread->mpi_calls && instruction != SHMWIN_ON_ATOMIC;
    uint32_t site = is_of_program ? shmwin_site_of_fault(fault) : 0;
    shmwin_runtime->lock();
    shmwin_assume_polled_operations();
    sample(fault, is_of_program, instruction, site);
    last.address = protection == OPEN ? fault->address : 0;
    last.changes = changes;
    spent_ns += 2 * (shmwin_now_ns() - start_ns); // Linux takes about as long to bring us here
    shmwin_runtime->unlock();
    return true;
}
