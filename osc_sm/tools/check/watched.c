#include "osc_sm/tools/check/watched.h"

#include "osc_sm/runtime/host/job.h"
#include "osc_sm/tools/check/findings.h"
#include "osc_sm/tools/journal/journal.h"
#include "osc_sm/tools/journal/windows.h"

#include <stdlib.h>

enum { WORD_CLOCK_BITS = 10, DYNAMIC_CELLS = 1 << 18, RANK_SHIFT = 48, MOST_ANNEX_BITS = 42 };

// Offsets in the annex.
struct layout {
    size_t assertions, clocks, holds, cells, end;
};

struct shmwin_watched_list shmwin_all_watched;

static size_t clock_bytes(void)
{
    return shmwin_round_up(shmwin_clock_words(&shmwin_own_clock) * sizeof(uint32_t), SHMWIN_LINE);
}

static size_t whole_cells(size_t bytes)
{
    return shmwin_round_up(shmwin_min(bytes, (size_t)1 << 46), SHMWIN_CELL_BYTES);
}

static struct layout lay_out(const struct shmwin_window *window)
{
    size_t ranks = (size_t)window->hot.ranks,
           cells = window->flavor == MPI_WIN_FLAVOR_DYNAMIC ? DYNAMIC_CELLS : 1;
    for (size_t rank = 0; rank < ranks; rank++)
        cells += whole_cells(window->parts[rank].bytes) / SHMWIN_CELL_BYTES;
    struct layout at = {.assertions = 0};
    at.clocks = shmwin_round_up(ranks * sizeof(struct shmwin_assertions), SHMWIN_LINE);
    at.holds =
        at.clocks +
        (ranks * SHMWIN_EDGES_OF_RANK + SHMWIN_EDGE_WORD + (1 << WORD_CLOCK_BITS)) * clock_bytes();
    at.cells = at.holds + ranks * sizeof(struct shmwin_cell);
    at.end = at.cells + cells * sizeof(struct shmwin_cell);
    return at;
}

static int job_rank(const struct shmwin_window *window, int rank)
{
    return shmwin_host_job_rank(shmwin_host_window_group(window->win), rank);
}

size_t shmwin_annex_bytes(const struct shmwin_window *window)
{
    if (!shmwin_runtime || shmwin_creating)
        return 0;
    for (int rank = 0; rank < window->hot.ranks; rank++)
        if (!shmwin_order_knows(job_rank(window, rank)))
            return 0;
    size_t bytes = lay_out(window).end;
    return bytes >> MOST_ANNEX_BITS ? 0 : bytes; // as for a window on MPI_BOTTOM
}

shmwin_shared_clock *shmwin_edge_of(const struct shmwin_watched *watched, unsigned edge, int rank)
{
    size_t index = (size_t)(edge < SHMWIN_EDGES_OF_RANK ? rank : watched->window->hot.ranks - 1) *
                       SHMWIN_EDGES_OF_RANK +
                   edge;
    return (shmwin_shared_clock *)(void *)(watched->clocks + index * clock_bytes());
}

shmwin_shared_clock *shmwin_edge_of_word(const struct shmwin_watched *watched, uint64_t key)
{
    return shmwin_edge_of(
        watched,
        SHMWIN_EDGE_WORD + (unsigned)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WORD_CLOCK_BITS)),
        0);
}

static enum shmwin_missing diagnose(const struct shmwin_watched *watched,
                                    const struct shmwin_race *race)
{
    const struct shmwin_access *earlier = race->earlier, *later = race->later;
    if (earlier->kind >= SHMWIN_SHARED_HOLD)
        return SHMWIN_FALSE_NOCHECK;
    if (earlier->kind >= SHMWIN_ATOMIC_READ && later->kind >= SHMWIN_ATOMIC_READ)
        return SHMWIN_MISSING_LIKE_TYPES;
    if (race->disorder == SHMWIN_NOT_FENCED)
        return SHMWIN_MISSING_SYNC;
    if (race->disorder == SHMWIN_NOT_KNOWN)
        return watched->has_shared_lock ? SHMWIN_MISSING_EXCLUSION : SHMWIN_MISSING_ORDER;
    if (earlier->rank != later->rank)
        return SHMWIN_MISSING_FLUSH_AND_ORDER;
    return earlier->kind == SHMWIN_BUFFER_READ || earlier->kind == SHMWIN_BUFFER_WRITE
               ? SHMWIN_MISSING_LOCAL_FLUSH
               : SHMWIN_MISSING_FLUSH;
}

static void add_finding(const struct shmwin_watched *watched, const struct shmwin_race *race,
                        int rank, int64_t first, int64_t last)
{
    shmwin_finding_add((struct shmwin_finding){watched->record, diagnose(watched, race), rank,
                                               first, last, shmwin_party_of(race->earlier),
                                               shmwin_party_of(race->later)});
}

static void report_bytes(const struct shmwin_shadow *shadow, const struct shmwin_race *race)
{
    const struct shmwin_watched *watched = (const void *)shadow;
    int rank = watched->window->hot.ranks - 1;
    while (rank > 0 && watched->targets[rank].key > race->first)
        rank--;
    uint64_t key = watched->targets[rank].key;
    add_finding(watched, race, watched->targets[rank].job_rank, (int64_t)(race->first - key),
                (int64_t)(race->last - key));
}

static void report_hold(const struct shmwin_shadow *holds, const struct shmwin_race *race)
{
    const struct shmwin_watched *watched = (const void *)(holds - 1);
    add_finding(watched, race, watched->targets[race->first / SHMWIN_CELL_BYTES].job_rank, 0, -1);
}

void shmwin_count_zones(uintptr_t start, size_t bytes, int change)
{
    size_t first = start >> SHMWIN_ZONE_BITS,
           count = ((start + bytes - 1) >> SHMWIN_ZONE_BITS) - first + 1;
    for (size_t i = 0;
         bytes && shmwin_runtime->is_instrumented && i < shmwin_min(count, SHMWIN_ZONES); i++)
        shmwin_runtime->zones[(first + i) % SHMWIN_ZONES] += (uint32_t)change;
}

static void count_window_zones(const struct shmwin_window *window, int change)
{
    for (int rank = 0; rank < window->hot.ranks; rank++)
        if (window->targets[rank].has_base)
            shmwin_count_zones(window->targets[rank].address, window->parts[rank].bytes, change);
}

static struct shmwin_span hull_of(const struct shmwin_window *window)
{
    struct shmwin_span hull = {PTRDIFF_MAX, 0};
    for (int rank = 0; rank < window->hot.ranks; rank++) {
        ptrdiff_t low = (ptrdiff_t)window->targets[rank].address,
                  high = low + window->parts[rank].valid.high;
        if (window->contiguous || window->targets[rank].has_base)
            hull = (struct shmwin_span){low < hull.low ? low : hull.low,
                                        high > hull.high ? high : hull.high};
    }
    return window->regions ? (struct shmwin_span){0, PTRDIFF_MAX} : hull;
}

bool shmwin_watch(struct shmwin_watched *watched, struct shmwin_window *window, char *annex)
{
    static uint64_t serials, dropped_holds;
    struct layout at = lay_out(window);
    *watched = (struct shmwin_watched){
        .shadow = {(void *)(annex + at.cells), (at.end - at.cells) / sizeof(struct shmwin_cell),
                   report_bytes, &shmwin_journal->dropped_history},
        .holds = {(void *)(annex + at.holds), (size_t)window->hot.ranks, report_hold,
                  &dropped_holds},
        .window = window,
        .record = shmwin_journal_window(window->flavor),
        .serial = ++serials,
        .hull = hull_of(window),
        .clocks = annex + at.clocks,
        .assertions = (void *)(annex + at.assertions),
        .targets = calloc((size_t)window->hot.ranks, sizeof *watched->targets)};
    if (!watched->targets)
        return false;
    uint64_t key = 0;
    for (int rank = 0; rank < window->hot.ranks; rank++) {
        watched->targets[rank].key = window->regions ? (uint64_t)rank << RANK_SHIFT : key;
        watched->targets[rank].job_rank = job_rank(window, rank);
        key +=
            window->contiguous ? window->parts[rank].bytes : whole_cells(window->parts[rank].bytes);
    }
    count_window_zones(window, 1);
    LIST_INSERT_HEAD(&shmwin_all_watched, watched, link);
    return true;
}

void shmwin_unwatch(struct shmwin_watched *watched)
{
    LIST_REMOVE(watched, link);
    count_window_zones(watched->window, -1);
    free(watched->targets);
}

// Of a strip that is only partly in a range, a run is cut and any other is left out.
static void visit_range(struct shmwin_watched *watched, struct shmwin_strip strip,
                        struct shmwin_span range, uint64_t key_of_range, shmwin_key_visitor *visit,
                        void *context)
{
    struct shmwin_span span = shmwin_strip_span(strip);
    if (span.high <= range.low || range.high <= span.low ||
        (strip.count > 1 && (span.low < range.low || span.high > range.high)))
        return;
    if (strip.count == 1) {
        strip.at = shmwin_max(strip.at, (size_t)range.low);
        strip.size = shmwin_min((size_t)span.high, (size_t)range.high) - strip.at;
    }
    strip.at += key_of_range - (uintptr_t)range.low;
    if (strip.size)
        visit(watched, strip, context);
}

void shmwin_visit_windows(struct shmwin_strip strip, shmwin_key_visitor *visit, void *context)
{
    struct shmwin_watched *watched;
    struct shmwin_span span = shmwin_strip_span(strip);
    LIST_FOREACH (watched, &shmwin_all_watched, link) {
        if (span.high <= watched->hull.low || watched->hull.high <= span.low)
            continue;
        const struct shmwin_window *window = watched->window;
        struct shmwin_region region;
        if (window->regions && shmwin_regions_find(window->regions->table, strip.at, &region))
            visit_range(watched, strip,
                        (struct shmwin_span){(ptrdiff_t)region.base,
                                             (ptrdiff_t)(region.base + region.bytes)},
                        watched->targets[window->rank].key + region.base, visit, context);
        for (int rank = 0; !window->regions && rank < (window->contiguous ? 1 : window->hot.ranks);
             rank++) {
            ptrdiff_t address = (ptrdiff_t)window->targets[rank].address;
            if (window->contiguous || window->targets[rank].has_base)
                visit_range(watched, strip,
                            (struct shmwin_span){address, address + window->parts[rank].valid.high},
                            watched->targets[rank].key, visit, context);
        }
    }
}
