#include "osc_sm/tools/check/accesses/pending.h"

#include "osc_sm/tools/check/accesses/freed.h"
#include "osc_sm/tools/journal/journal.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BUFFER_CELLS = 1 << 16, MOST_PENDING = 1 << 18, KEPT_BUFFERS = 256 };

struct shmwin_pending {
    const struct shmwin_shadow *shadow; // NULL if its window has gone
    struct shmwin_strip strip;
    struct shmwin_access access;
    bool ends_locally, has_sum;
    uint64_t ticket, sum;
};

static void report_buffer(const struct shmwin_shadow *shadow, const struct shmwin_race *race);

// Its keys are this process's addresses. It keeps what is pending and, where threads have their own
// clocks, the last few that have ended. An access's `type` is the record of its window.
static struct shmwin_shadow buffers = {NULL, BUFFER_CELLS, report_buffer, NULL};
static size_t known_buffers, pending_accesses;
static struct shmwin_strip ended_buffers[KEPT_BUFFERS];

_Static_assert(SHMWIN_MOST_WINDOWS <= UINT8_MAX + 1, "a record must fit an access's type");

uint32_t shmwin_ending_site;

static void add_buffer_finding(const struct shmwin_access *earlier,
                               struct shmwin_party_to_race later, uint64_t first, uint64_t last)
{
    struct shmwin_finding finding = shmwin_finding_of(
        earlier->type,
        earlier->is_pending ? SHMWIN_MISSING_LOCAL_FLUSH : SHMWIN_MISSING_THREAD_ORDER,
        shmwin_party_of(earlier), later);
    shmwin_finding_add(shmwin_finding_at(finding, SHMWIN_NOBODY, (int64_t)first, (int64_t)last));
}

static void report_buffer(const struct shmwin_shadow *shadow, const struct shmwin_race *race)
{
    (void)shadow;
    add_buffer_finding(race->earlier, shmwin_party_of(race->later), race->first, race->last);
}

static void count_buffer(struct shmwin_strip strip, int change)
{
    struct shmwin_span span = shmwin_strip_span(strip);
    shmwin_count_zones((uintptr_t)span.low, (size_t)(span.high - span.low), change);
    known_buffers += (size_t)change;
}

// Without room, it is checked and counts as done.
static void begin(const struct shmwin_flight *flight, const struct shmwin_shadow *shadow,
                  struct shmwin_strip strip, struct shmwin_access access, bool ends_locally)
{
    struct shmwin_pending_list *list = &flight->watched->targets[flight->target].pending;
    size_t room = shmwin_max(2 * list->room, 8);
    struct shmwin_pending *more = list->count == list->room && room <= MOST_PENDING
                                      ? reallocarray(list->entries, room, sizeof *more)
                                      : NULL;
    if (more)
        *list = (struct shmwin_pending_list){more, list->count, room, list->ended_locally};
    if (list->count == list->room) {
        shmwin_shadow_check(shadow, strip, access, shmwin_own_clock());
        shmwin_journal->dropped_history++;
        return;
    }
    access.is_pending = true;
    access.stamp =
        (uint32_t)flight->watched->serial * SHMWIN_MOST_CLOCKS + (uint32_t)flight->target;
    pending_accesses++;
    shmwin_shadow_enter(shadow, strip, access, shmwin_own_clock());
    size_t at = list->count++; // other threads may have entered later tickets
    for (; at && list->entries[at - 1].ticket > flight->ticket; at--)
        list->entries[at] = list->entries[at - 1];
    list->ended_locally = shmwin_min(list->ended_locally, flight->ticket);
    list->entries[at] =
        (struct shmwin_pending){shadow, strip, access, ends_locally, false, flight->ticket, 0};
    if (shadow == &buffers)
        count_buffer(strip, 1);
}

bool shmwin_pending_start(void)
{
    void *cells = buffers.cells
                      ? buffers.cells
                      : mmap(NULL, BUFFER_CELLS * sizeof *buffers.cells, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    buffers.cells = cells == MAP_FAILED ? NULL : cells;
    buffers.dropped = &shmwin_journal->dropped_history;
    return buffers.cells;
}

void shmwin_pending_on_target(const struct shmwin_flight *flight, struct shmwin_strip keys,
                              struct shmwin_access access, bool ends_locally)
{
    begin(flight, &flight->watched->shadow, keys, access, ends_locally);
}

struct buffer_use {
    const struct shmwin_flight *flight;
    struct shmwin_access access;
};

static void begin_in_window(struct shmwin_watched *watched, struct shmwin_strip keys, void *context)
{
    const struct buffer_use *use = context;
    begin(use->flight, &watched->shadow, keys, use->access, true);
}

void shmwin_pending_on_buffer(const struct shmwin_flight *flight, struct shmwin_strip strip,
                              enum shmwin_touch kind)
{
    struct buffer_use use = {flight, shmwin_access_by_us(kind, flight->site)};
    shmwin_visit_windows(strip, begin_in_window, &use);
    use.access.type = (uint8_t)flight->watched->record;
    begin(flight, &buffers, strip, use.access, true);
}

void shmwin_pending_check(struct shmwin_strip strip, struct shmwin_access access)
{
    if (known_buffers)
        shmwin_shadow_check(&buffers, strip, access, shmwin_own_clock());
}

// After Fletcher, so that words which change places are noticed.
static uint64_t sum_of(struct shmwin_strip strip)
{
    uint64_t sum = 0, sum_of_sums = 0, word;
    for (uintptr_t block = strip.at; strip.count--; block += (uintptr_t)strip.stride) {
        const unsigned char *at = (const void *)block, *end = at + strip.size;
        for (; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
            memcpy(&word, at, sizeof word);
            sum_of_sums += sum += word;
        }
        while (at < end)
            sum_of_sums += sum += *at++;
    }
    return sum * UINT64_C(0x9e3779b97f4a7c15) + sum_of_sums;
}

// A program that frees a buffer too early must not crash here.
static bool is_still_mapped(struct shmwin_strip strip)
{
    struct shmwin_span span = shmwin_strip_span(strip);
    uintptr_t start = (uintptr_t)span.low & -(uintptr_t)getpagesize();
    return msync((void *)start, (uintptr_t)span.high - start, MS_ASYNC) == 0;
}

void shmwin_pending_sum_up(const struct shmwin_flight *flight)
{
    struct shmwin_pending_list *list = &flight->watched->targets[flight->target].pending;
    for (size_t i = list->count; i-- > 0 && list->entries[i].ticket >= flight->ticket;) {
        struct shmwin_pending *entry = &list->entries[i];
        if (entry->shadow == &buffers && entry->ticket == flight->ticket) {
            entry->sum = sum_of(entry->strip);
            entry->has_sum = true;
        }
    }
}

// Another thread may yet touch it without having waited for this one.
static void keep_ended(struct shmwin_strip strip)
{
    static size_t ended;
    struct shmwin_strip *oldest = &ended_buffers[ended++ % KEPT_BUFFERS];
    if (oldest->count) {
        bool is_reused = false;
        for (const struct shmwin_strip *other = ended_buffers; other < ended_buffers + KEPT_BUFFERS;
             other++)
            is_reused |= other != oldest && memcmp(other, oldest, sizeof strip) == 0;
        if (!is_reused && memcmp(&strip, oldest, sizeof strip) != 0)
            shmwin_shadow_forget(&buffers, *oldest);
        count_buffer(*oldest, -1);
    }
    *oldest = strip;
}

void shmwin_pending_reuse(uintptr_t start, size_t bytes)
{
    for (const struct shmwin_strip *strip = ended_buffers; strip < ended_buffers + KEPT_BUFFERS;
         strip++)
        if (strip->count && strip->at - start < bytes)
            shmwin_shadow_forget(&buffers, *strip);
}

static void end_buffer(const struct shmwin_pending *entry)
{
    struct shmwin_span span = shmwin_strip_span(entry->strip);
    bool is_kept = shmwin_runtime->has_threads;
    shmwin_shadow_end(&buffers, entry->strip, entry->access, is_kept ? shmwin_own_clock() : NULL);
    if (is_kept)
        keep_ended(entry->strip);
    else
        count_buffer(entry->strip, -1);
    if (entry->has_sum && is_still_mapped(entry->strip) && sum_of(entry->strip) != entry->sum &&
        !shmwin_finding_exists(entry->access.site))
        add_buffer_finding(&entry->access, shmwin_own_party(SHMWIN_CHANGE, shmwin_ending_site),
                           (uint64_t)span.low, (uint64_t)span.high - 1);
}

static void end(struct shmwin_watched *watched, int target, const struct shmwin_pending *entry)
{
    enum shmwin_touch kind = entry->access.kind;
    pending_accesses--;
    if (entry->shadow == &buffers)
        end_buffer(entry);
    else if (entry->shadow)
        shmwin_shadow_end(entry->shadow, entry->strip, entry->access, shmwin_own_clock());
    if (kind != SHMWIN_BUFFER_READ && kind != SHMWIN_BUFFER_WRITE)
        shmwin_freed_note_use(watched, target, entry->strip, &entry->access);
}

bool shmwin_pending_is_none(void)
{
    return !pending_accesses;
}

void shmwin_pending_end(struct shmwin_watched *watched, int target, bool is_local, uint64_t ticket)
{
    struct shmwin_pending_list *list = &watched->targets[target].pending;
    size_t kept = list->count;
    while (kept > 0 &&
           list->entries[kept - 1].ticket >= (ticket || !is_local ? ticket : list->ended_locally))
        kept--;
    for (const struct shmwin_pending *entry = list->entries + kept;
         entry < list->entries + list->count; entry++) {
        if (is_local && (!entry->ends_locally || (ticket && entry->ticket != ticket))) {
            list->entries[kept++] = *entry;
        } else {
            end(watched, target, entry);
        }
    }
    list->count = kept;
    if (!ticket && kept)
        list->ended_locally = list->entries[kept - 1].ticket;
}

const struct shmwin_access *shmwin_pending_any(const struct shmwin_watched *watched)
{
    for (int rank = 0; rank < watched->window->hot.ranks; rank++)
        if (watched->targets[rank].pending.count)
            return &watched->targets[rank]
                        .pending.entries[watched->targets[rank].pending.count - 1]
                        .access;
    return NULL;
}

void shmwin_pending_forget(struct shmwin_watched *watched)
{
    for (int rank = 0; rank < watched->window->hot.ranks; rank++) {
        struct shmwin_pending_list *list = &watched->targets[rank].pending;
        for (size_t i = 0; i < list->count; i++)
            list->entries[i].has_sum = false;
        shmwin_pending_end(watched, rank, false, 0);
        free(list->entries);
        *list = (struct shmwin_pending_list){0};
    }
    const struct shmwin_watched *other;
    LIST_FOREACH (other, &shmwin_all_watched, link)
        for (int rank = 0; rank < other->window->hot.ranks; rank++)
            for (size_t i = 0; i < other->targets[rank].pending.count; i++)
                if (other->targets[rank].pending.entries[i].shadow == &watched->shadow)
                    other->targets[rank].pending.entries[i].shadow = NULL;
}
