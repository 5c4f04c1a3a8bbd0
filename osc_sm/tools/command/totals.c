#include "osc_sm/tools/command/totals.h"

#include "osc_sm/tools/command/call_sites.h"
#include "osc_sm/tools/command/page_use.h"
#include "osc_sm/tools/command/text.h"

#include <stdlib.h>
#include <string.h>

// The last is for all that find no room.
static struct shmwin_window_total *find_window(struct shmwin_totals *totals,
                                               const struct shmwin_journal *journal, uint32_t index)
{
    const char *site = shmwin_window_site(journal, index), *call = journal->window[index].call;
    struct shmwin_window_total *total = totals->windows, *end = total + totals->window_count;
    while (total < end && total < &totals->windows[SHMWIN_MOST_WINDOWS - 1] &&
           (total->site != site || strcmp(total->sum.call, call) != 0))
        total++;
    if (total == end) {
        total->site = site;
        memcpy(total->sum.call, call, sizeof total->sum.call - 1);
        totals->window_count++;
    }
    return total;
}

static void add_window(struct shmwin_window_total *total, const struct shmwin_window_record *record)
{
    total->sum.opened += record->opened;
    total->sum.served += record->served;
    total->sum.checked += record->checked;
    total->sum.bytes += record->bytes;
    total->sum.spans_nodes |= record->spans_nodes;
    total->sum.is_from_alloc_mem |= record->is_from_alloc_mem;
    total->sum.defer = record->served ? record->defer : total->sum.defer;
    shmwin_add_page_use(&total->sum.pages, &record->pages);
    if (record->name[0])
        memcpy(total->sum.name, record->name, sizeof total->sum.name - 1);
}

// NULL if there is no room.
static struct shmwin_call_total *find_call(struct shmwin_totals *totals,
                                           const struct shmwin_journal *journal,
                                           const struct shmwin_call_record *row)
{
    const char *site = shmwin_site_name(journal, row->site);
    const struct shmwin_window_total *window = row->window == SHMWIN_NO_WINDOW
                                                   ? &totals->no_window
                                                   : find_window(totals, journal, row->window);
    struct shmwin_call_total *total = totals->calls, *end = total + totals->call_count;
    while (total < end && (total->site != site || total->window != window ||
                           strcmp(total->sum.call, row->call) != 0))
        total++;
    if (total < end || totals->call_count == SHMWIN_MOST_ROWS)
        return total < end ? total : NULL;
    *total = (struct shmwin_call_total){
        site, window, {.kind = row->kind, .fetches = row->fetches}, SHMWIN_NOBODY, 0};
    memcpy(total->sum.call, row->call, sizeof total->sum.call - 1);
    totals->call_count++;
    return total;
}

static void add_call(struct shmwin_call_total *total, const struct shmwin_call_record *row)
{
    total->sum.calls += row->calls;
    total->sum.bytes += row->bytes;
    total->sum.ns += row->ns;
    total->sum.queued_calls += row->queued_calls;
    total->sum.queued_ns += row->queued_ns;
    total->sum.waited_ns += row->waited_ns;
    for (size_t i = 0; i < SHMWIN_SIZE_BITS; i++)
        total->sum.sizes[i] += row->sizes[i];
}

static void charge(struct shmwin_call_total *total, const struct shmwin_call_record *row,
                   uint64_t *charges)
{
    for (size_t i = 0; i < SHMWIN_COUNT_OF(row->culprits); i++) {
        size_t rank = (size_t)row->culprits[i].rank % SHMWIN_MOST_PEERS;
        if ((charges[rank] += row->culprits[i].ns) > total->culprit_ns) {
            total->culprit = (int)rank;
            total->culprit_ns = charges[rank];
        }
    }
}

static int by_cost(const void *left, const void *right)
{
    const struct shmwin_call_total *a = left, *b = right;
    return (a->sum.ns < b->sum.ns) - (a->sum.ns > b->sum.ns);
}

uint64_t shmwin_run_ns(const struct shmwin_journal *journal)
{
    uint64_t ns = journal->last_ns - journal->start_ns;
    return ns - shmwin_min(ns, journal->unwinding_ns);
}

// `charges` has, for each call and rank, how long the call waited for the rank. It may be NULL.
static void add_journal(struct shmwin_totals *totals, const struct shmwin_journal *journal,
                        uint64_t (*charges)[SHMWIN_MOST_PEERS])
{
    uint64_t rma_ns = 0, collective_ns = 0;
    bool has_opened[SHMWIN_MOST_WINDOWS] = {false}; // several stacks may lead to one call site
    for (uint32_t i = 0; i < journal->windows; i++) {
        struct shmwin_window_total *window = find_window(totals, journal, i);
        add_window(window, &journal->window[i]);
        window->ranks += !has_opened[window - totals->windows];
        has_opened[window - totals->windows] = true;
    }
    for (const struct shmwin_call_record *row = journal->row; row < journal->row + journal->rows;
         row++) {
        struct shmwin_call_total *total = find_call(totals, journal, row);
        if (total)
            add_call(total, row);
        if (total && charges)
            charge(total, row, charges[total - totals->calls]);
        totals->dropped_calls += total ? 0 : row->calls;
        *(row->kind == SHMWIN_ROW_COLLECTIVE ? &collective_ns : &rma_ns) += row->ns;
    }
    totals->no_window.ranks = ++totals->ranks;
    totals->collective_ns += collective_ns;
    totals->rma_ns += rma_ns;
    totals->run_ns += shmwin_max(shmwin_run_ns(journal), rma_ns + collective_ns);
    totals->dropped_calls += journal->dropped_calls;
    totals->has_ended &= journal->has_ended;
}

void shmwin_add_up(const struct shmwin_gathered *gathered, struct shmwin_totals *totals)
{
    static uint64_t charges[SHMWIN_MOST_ROWS][SHMWIN_MOST_PEERS]; // touched only where it is used
    totals->gathered = gathered;
    totals->has_ended = true;
    SHMWIN_FOR_EACH_JOURNAL(journal, gathered)
    add_journal(totals, journal, charges);
    qsort(totals->calls, totals->call_count, sizeof *totals->calls, by_cost);
}

const struct shmwin_totals *shmwin_totals_of_rank(const struct shmwin_journal *journal)
{
    static struct shmwin_totals totals;
    memset(&totals, 0, sizeof totals);
    add_journal(&totals, journal, NULL);
    return &totals;
}

uint64_t shmwin_usual_bytes(const struct shmwin_call_record *row)
{
    size_t bits = 0;
    for (uint64_t below = row->sizes[0]; 2 * below < row->calls && bits < SHMWIN_SIZE_BITS - 1;)
        below += row->sizes[++bits];
    if (row->calls && row->sizes[bits] == row->calls)
        return row->bytes / row->calls;
    return bits ? UINT64_C(1) << (bits - 1) : 0;
}

const char *shmwin_window_title(const char *name, const char *site)
{
    return shmwin_text_printable(*name ? shmwin_text("\"%.63s\" of %s", name, site)
                                       : shmwin_text("of %s", site));
}
