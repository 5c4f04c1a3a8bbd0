#include "osc_sm/tools/check/accesses/freed.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum { GUARDED_WINDOWS = 16 };

// An access that has ended, in one word.
union use {
    uint64_t word;
    struct {
        uint32_t stamp;
        uint16_t site;
        uint8_t timeline, kind;
    };
};

static struct gone {
    _Atomic uintptr_t start;
    _Atomic size_t bytes;
    uint32_t record, site;
} guarded[GUARDED_WINDOWS];

static _Thread_local struct gone going;

static void report_use(const struct shmwin_watched *watched, int target, union use use)
{
    int owner = watched->targets[target].job_rank;
    shmwin_finding_add(shmwin_finding_of(
        watched->record, SHMWIN_MEMORY_FREED,
        (struct shmwin_party_to_race){owner, watched->notes[target].freed_at, SHMWIN_FREE},
        (struct shmwin_party_to_race){shmwin_rank_of_timeline(use.timeline), use.site, use.kind}));
}

// This writes `last_use` and reads `freed_at`, and note_free does the reverse. All four are
// sequentially consistent, so one of the two sees the other.
void shmwin_freed_note_use(const struct shmwin_watched *watched, int target,
                           struct shmwin_strip keys, const struct shmwin_access *access)
{
    struct shmwin_rank_notes *notes = &watched->notes[target];
    struct shmwin_clock *clock = shmwin_own_clock();
    if (shmwin_flavor_allocates(watched->window->flavor))
        return;
    union use use = {.stamp = shmwin_clock_stamp(clock),
                     .site = access->site,
                     .timeline = (uint8_t)clock->own,
                     .kind = access->kind};
    notes->last_use = use.word;
    if (notes->freed_at && keys.at >= notes->freed_low && keys.at < notes->freed_high)
        report_use(watched, target, use);
}

struct block {
    size_t bytes;
    uint32_t site;
    bool is_exposed;
};

// A created window may be on a whole heap, whose blocks come and go.
static bool has_window(const struct shmwin_watched *watched, struct shmwin_strip keys)
{
    const struct shmwin_window *window = watched->window;
    return window->regions || (window->flavor == MPI_WIN_FLAVOR_CREATE &&
                               keys.at == watched->targets[window->rank].key &&
                               keys.size == window->parts[window->rank].bytes);
}

// In a dynamic window, the last operation may have been on another region.
static void note_free(const struct shmwin_watched *watched, struct shmwin_strip keys, uint32_t site)
{
    int rank = watched->window->rank;
    struct shmwin_rank_notes *notes = &watched->notes[rank];
    notes->freed_at = 0;
    notes->freed_low = keys.at;
    notes->freed_high = keys.at + keys.size;
    notes->freed_at = site;
    union use use = {notes->last_use};
    if (site && !watched->window->regions && use.timeline != shmwin_own_clock()->own &&
        use.stamp > shmwin_own_clock()->times[use.timeline])
        report_use(watched, rank, use);
}

static bool is_whole_region(const struct shmwin_watched *watched, uintptr_t start, size_t bytes)
{
    struct shmwin_region region;
    return shmwin_regions_find(watched->window->regions->table, start, &region) &&
           region.base == start && region.bytes <= bytes;
}

static void visit_block(struct shmwin_watched *watched, struct shmwin_strip keys, void *context)
{
    struct block *block = context;
    uintptr_t start = keys.at - watched->targets[watched->window->rank].key;
    if (!has_window(watched, keys) ||
        (watched->window->regions && !is_whole_region(watched, start, block->bytes)))
        return;
    block->is_exposed = true;
    if (block->site)
        note_free(watched, keys, block->site);
}

bool shmwin_freed_is_exposed(uintptr_t start, size_t bytes)
{
    struct block block = {.bytes = bytes};
    shmwin_visit_windows((struct shmwin_strip){start, 0, bytes, 1}, visit_block, &block);
    return block.is_exposed;
}

void shmwin_freed_block(uintptr_t start, size_t bytes, uint32_t site)
{
    shmwin_visit_windows((struct shmwin_strip){start, 0, bytes, 1}, visit_block,
                         &(struct block){.bytes = bytes, .site = site});
}

void shmwin_freed_forget(const struct shmwin_watched *watched)
{
    watched->notes[watched->window->rank].freed_at = 0;
}

void shmwin_freed_window(const struct shmwin_watched *watched, uint32_t site)
{
    going.start = (uintptr_t)watched->bounds.low;
    going.bytes = (size_t)(watched->bounds.high - watched->bounds.low);
    going.record = watched->record;
    going.site = site;
}

// Under a limit on address space, the program may need it.
void shmwin_freed_guard_window(void)
{
    static size_t windows;
    struct rlimit limit;
    size_t bytes = atomic_exchange(&going.bytes, 0);
    if (!bytes || !shmwin_runtime->catch_faults || getrlimit(RLIMIT_AS, &limit) != 0 ||
        limit.rlim_cur != RLIM_INFINITY)
        return;
    void *start = mmap((void *)going.start, bytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != (void *)going.start) {
        if (start != MAP_FAILED)
            munmap(start, bytes);
        return;
    }
    struct gone *oldest = &guarded[windows++ % GUARDED_WINDOWS];
    size_t old_bytes = atomic_exchange(&oldest->bytes, 0);
    if (old_bytes)
        munmap((void *)oldest->start, old_bytes);
    shmwin_runtime->catch_faults();
    oldest->start = going.start;
    oldest->record = going.record;
    oldest->site = going.site;
    oldest->bytes = bytes;
}

static const struct gone *gone_at(uintptr_t address)
{
    for (const struct gone *gone = guarded; gone < guarded + GUARDED_WINDOWS; gone++)
        if (address - gone->start < gone->bytes)
            return gone;
    return NULL;
}

bool shmwin_freed_has(uintptr_t address)
{
    return gone_at(address);
}

void shmwin_freed_report(uintptr_t address, bool writes, uint32_t site)
{
    const struct gone *gone = gone_at(address);
    if (!gone)
        return;
    shmwin_finding_add(shmwin_finding_of(
        gone->record, SHMWIN_WINDOW_FREED, shmwin_own_party(SHMWIN_FREE, gone->site),
        shmwin_own_party(writes ? SHMWIN_STORE : SHMWIN_LOAD, site)));
    mprotect((void *)gone->start, gone->bytes, PROT_READ | PROT_WRITE);
}
