#include "osc_sm/tools/check/accesses/watched.h"

#include "osc_sm/runtime/host/job.h"
#include "osc_sm/tools/check/accesses/verdict.h"
#include "osc_sm/tools/journal/journal.h"
#include "osc_sm/tools/journal/windows.h"

#include <stdlib.h>
#include <unistd.h>

enum { WORD_CLOCK_BITS = 10, DYNAMIC_CELLS = 1 << 18, RANK_SHIFT = 48, MOST_ANNEX_BITS = 42 };
enum { WORDS = 1 << WORD_CLOCK_BITS, HOT_CELLS = 256 };

// Offsets in the annex.
struct layout {
    size_t notes, words, pages, clocks, holds, hot_lines, cells, end;
};

struct shmwin_watched_list shmwin_all_watched;

static size_t clock_bytes(void)
{
    return shmwin_round_up(shmwin_words_of_clock() * sizeof(uint32_t), SHMWIN_LINE);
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
    struct layout at = {.notes = 0};
    size_t pages = cells * SHMWIN_CELL_BYTES / SHMWIN_SMALLEST_PAGE + 1;
    at.words = ranks * sizeof(struct shmwin_rank_notes);
    at.pages = at.words + WORDS * sizeof(struct shmwin_word_notes);
    at.clocks = shmwin_round_up(at.pages + pages * sizeof(struct shmwin_page_notes), SHMWIN_LINE);
    at.holds =
        at.clocks + (ranks * SHMWIN_EDGES_OF_RANK + SHMWIN_EDGE_WORD + WORDS) * clock_bytes();
    at.hot_lines = at.holds + ranks * sizeof(struct shmwin_cell);
    at.cells = at.hot_lines + HOT_CELLS * sizeof(struct shmwin_cell);
    at.end = at.cells + cells * sizeof(struct shmwin_cell);
    return at;
}

static int job_rank(const struct shmwin_window *window, int rank)
{
    return shmwin_host_job_rank(shmwin_host_window_group(window->win), rank);
}

size_t shmwin_annex_bytes(const struct shmwin_window *window)
{
    if (!shmwin_runtime || !shmwin_runtime->hooks || shmwin_creating)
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

static unsigned hash_of_word(uint64_t key)
{
    return (unsigned)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WORD_CLOCK_BITS));
}

shmwin_shared_clock *shmwin_edge_of_word(const struct shmwin_watched *watched, uint64_t key)
{
    return shmwin_edge_of(watched, SHMWIN_EDGE_WORD + hash_of_word(key), 0);
}

struct shmwin_word_notes *shmwin_notes_on_word(const struct shmwin_watched *watched, uint64_t key)
{
    return &watched->words[hash_of_word(key)];
}

void shmwin_assume_polled_operations(void)
{
    const struct shmwin_watched *watched;
    if (shmwin_runtime->is_instrumented)
        return;
    LIST_FOREACH (watched, &shmwin_all_watched, link)
        shmwin_clock_acquire(shmwin_own_clock(),
                             shmwin_edge_of(watched, SHMWIN_EDGE_INBOUND, watched->window->rank));
}

int shmwin_owner_of(const struct shmwin_watched *watched, uint64_t key)
{
    int rank = watched->window->hot.ranks - 1;
    while (rank > 0 && watched->targets[rank].key > key)
        rank--;
    return rank;
}

#define WATCHED_WITH(field, shadow) \
    ((const struct shmwin_watched *)(const void *)((const char *)(shadow)-offsetof( \
        struct shmwin_watched, field)))

static struct shmwin_finding finding_of(const struct shmwin_watched *watched,
                                        const struct shmwin_race *race,
                                        enum shmwin_verdict_of_check verdict)
{
    return shmwin_finding_of(watched->record, verdict, shmwin_party_of(race->earlier),
                             shmwin_party_of(race->later));
}

static void add_with_bytes(const struct shmwin_watched *watched, const struct shmwin_race *race,
                           enum shmwin_verdict_of_check verdict)
{
    const struct shmwin_watched_target *owner =
        &watched->targets[shmwin_owner_of(watched, race->first)];
    shmwin_finding_add(shmwin_finding_at(finding_of(watched, race, verdict), owner->job_rank,
                                         (int64_t)(race->first - owner->key),
                                         (int64_t)(race->last - owner->key)));
}

static void report_bytes(const struct shmwin_shadow *shadow, const struct shmwin_race *race)
{
    const struct shmwin_watched *watched = WATCHED_WITH(shadow, shadow);
    enum shmwin_verdict_of_check verdict = shmwin_verdict_on(race, watched->has_shared_lock);
    if (verdict != SHMWIN_WITHDRAWN)
        add_with_bytes(watched, race, verdict);
}

static void report_hold(const struct shmwin_shadow *holds, const struct shmwin_race *race)
{
    const struct shmwin_watched *watched = WATCHED_WITH(holds, holds);
    shmwin_finding_add(shmwin_finding_at(finding_of(watched, race, SHMWIN_FALSE_NOCHECK),
                                         watched->targets[race->first / SHMWIN_CELL_BYTES].job_rank,
                                         0, -1));
}

static void report_hot_line(const struct shmwin_shadow *lines, const struct shmwin_race *race)
{
    if (shmwin_rank_of_timeline(race->earlier->timeline) != shmwin_own_rank)
        add_with_bytes(WATCHED_WITH(hot_lines, lines), race, SHMWIN_FALSE_SHARING);
}

void shmwin_count_zones(uintptr_t start, size_t bytes, int change)
{
    size_t first = start >> SHMWIN_ZONE_BITS,
           count = ((start + bytes - 1) >> SHMWIN_ZONE_BITS) - first + 1;
    for (size_t i = 0; bytes && i < shmwin_min(count, SHMWIN_ZONES); i++)
        shmwin_runtime->zones[(first + i) % SHMWIN_ZONES] += (uint32_t)change;
}

static void count_window_zones(const struct shmwin_watched *watched, int change)
{
    const struct shmwin_window *window = watched->window;
    struct shmwin_span bounds = watched->bounds;
    shmwin_count_zones((uintptr_t)bounds.low, (size_t)(bounds.high - bounds.low), change);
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

// Empty unless the window lies in our shared file, where a page is spare on either side of it.
static struct shmwin_span bounds_of(const struct shmwin_window *window)
{
    struct shmwin_span hull = hull_of(window);
    ptrdiff_t page = getpagesize();
    if (!shmwin_flavor_allocates(window->flavor) || window->hot.ranks == 1 || hull.high <= hull.low)
        return (struct shmwin_span){0, 0};
    return (struct shmwin_span){hull.low - page,
                                (ptrdiff_t)shmwin_round_up((size_t)hull.high, (size_t)page) + page};
}

bool shmwin_watch(struct shmwin_watched *watched, struct shmwin_window *window, char *annex)
{
    static uint64_t serials, uncounted;
    struct layout at = lay_out(window);
    *watched = (struct shmwin_watched){
        .shadow = {(void *)(annex + at.cells), (at.end - at.cells) / sizeof(struct shmwin_cell),
                   report_bytes, &shmwin_journal->dropped_history},
        .holds = {(void *)(annex + at.holds), (size_t)window->hot.ranks, report_hold, &uncounted},
        .hot_lines = {(void *)(annex + at.hot_lines), HOT_CELLS, report_hot_line, &uncounted},
        .window = window,
        .record = shmwin_journal_window(window->flavor),
        .serial = ++serials,
        .hull = hull_of(window),
        .clocks = annex + at.clocks,
        .bounds = bounds_of(window),
        .notes = (void *)(annex + at.notes),
        .pages = (void *)(annex + at.pages),
        .words = (void *)(annex + at.words),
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
    count_window_zones(watched, 1);
    LIST_INSERT_HEAD(&shmwin_all_watched, watched, link);
    return true;
}

void shmwin_unwatch(struct shmwin_watched *watched)
{
    LIST_REMOVE(watched, link);
    count_window_zones(watched, -1);
    free(watched->targets);
}

// The blocks of a strip that lie whole within a range. It has an ascending stride.
static struct shmwin_strip blocks_within(struct shmwin_strip strip, struct shmwin_span range)
{
    size_t stride = (size_t)strip.stride, low = (size_t)range.low, high = (size_t)range.high,
           before = strip.at < low ? (low - strip.at + stride - 1) / stride : 0;
    strip.at += before * stride;
    strip.count =
        before >= strip.count || strip.at + strip.size > high
            ? 0
            : shmwin_min(strip.count - before, (high - strip.at - strip.size) / stride + 1);
    return strip;
}

// Visits the part of a strip that is in a range of addresses.
static void visit_range(struct shmwin_watched *watched, struct shmwin_strip strip,
                        struct shmwin_span range, uint64_t key_of_range, shmwin_key_visitor *visit,
                        void *context)
{
    struct shmwin_span span = shmwin_strip_span(strip);
    if (span.high <= range.low || range.high <= span.low)
        return;
    if (strip.count == 1 || strip.stride == 0) {
        strip.at = shmwin_max(strip.at, (size_t)range.low);
        strip.size = shmwin_min((size_t)span.high, (size_t)range.high) - strip.at;
    } else if (span.low < range.low || span.high > range.high) {
        strip.at = (uintptr_t)span.low;
        strip.stride = labs(strip.stride);
        strip = blocks_within(strip, range);
    }
    strip.at += key_of_range - (uintptr_t)range.low;
    if (strip.size && strip.count)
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
