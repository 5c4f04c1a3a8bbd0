#include "osc_sm/windows/layers/summary.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/config/settings.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ENTRIES = 24, TEXT_BYTES = 192 };

// Windows with the same title share one entry.
struct entry {
    char title[TEXT_BYTES];
    size_t windows, largest, all_bytes;
    unsigned long long counts[SHMWIN_COUNTERS];
};

struct text {
    char of[TEXT_BYTES];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct entry entries[MOST_ENTRIES + 1]; // the last is for all that find no room

static _Atomic unsigned long long declined;

static const char *plural(unsigned long long count)
{
    return count == 1 ? "" : "s";
}

static struct text size_text(unsigned long long bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = bytes ? (63 - __builtin_clzll(bytes)) / 10 : 0;
    struct text text;
    snprintf(text.of, sizeof text.of, "%.4g %s", (double)bytes / (double)(1ULL << 10 * unit),
             units[unit]);
    return text;
}

static const char *layout_of(const struct shmwin_window *window)
{
    if (window->flavor == MPI_WIN_FLAVOR_SHARED)
        return window->contiguous ? "shared, contiguous" : "shared, noncontiguous";
    if (window->flavor == MPI_WIN_FLAVOR_ALLOCATE)
        return "allocated";
    return window->regions ? "dynamic" : "created";
}

static struct text title_of(const struct shmwin_window *window)
{
    struct text text;
    snprintf(text.of, sizeof text.of, "%s: %s, %d rank%s, %s%s",
             shmwin_host_window_name(window->whole), layout_of(window), window->hot.ranks,
             plural((unsigned)window->hot.ranks), window->exposures ? "" : "placement ",
             window->exposures ? "the program's memory"
                               : shmwin_placement_syntax.words[window->pages.placement]);
    return text;
}

static struct entry *entry_titled(const char *title)
{
    struct entry *entry = entries;
    while (entry < &entries[MOST_ENTRIES] && entry->windows && strcmp(entry->title, title) != 0)
        entry++;
    snprintf(entry->title, sizeof entry->title, "%s",
             entry < &entries[MOST_ENTRIES] ? title : "all other windows");
    return entry;
}

void shmwin_summary_note(const struct shmwin_window *window, const struct shmwin_tally *tallies)
{
    size_t bytes = 0;
    pthread_mutex_lock(&mutex);
    struct entry *entry = entry_titled(title_of(window).of);
    for (int rank = 0; rank < window->hot.ranks; rank++) {
        bytes += window->parts[rank].bytes;
        for (int i = 0; i < SHMWIN_COUNTERS; i++)
            entry->counts[i] += tallies[rank].of[i];
    }
    entry->windows++;
    entry->largest = shmwin_max(entry->largest, bytes);
    if (!window->exposures)
        entry->all_bytes += bytes;
    pthread_mutex_unlock(&mutex);
}

static struct text pages_of(const struct entry *entry)
{
    unsigned long long huge = entry->counts[SHMWIN_HUGE_BYTES];
    struct text text = {""};
    if (huge)
        snprintf(text.of, sizeof text.of, ", %.0f%% in pages of %.16s",
                 100.0 * (double)shmwin_min(huge, entry->all_bytes) / (double)entry->all_bytes,
                 size_text(shmwin_machine()->huge_page_bytes).of);
    else if (entry->all_bytes)
        snprintf(text.of, sizeof text.of, ", in pages of %.16s",
                 size_text((unsigned)getpagesize()).of);
    return text;
}

static void print_entry(const struct entry *entry)
{
    const unsigned long long *counts = entry->counts;
    unsigned long long puts = counts[SHMWIN_PUTS], gets = counts[SHMWIN_GETS],
                       accumulates = counts[SHMWIN_ACCUMULATES];
    shmwin_say("%s", entry->title);
    if (entry->largest)
        shmwin_say("  %zu window%s of %s%s%s", entry->windows, plural(entry->windows),
                   entry->windows > 1 ? "up to " : "", size_text(entry->largest).of,
                   pages_of(entry).of);
    else
        shmwin_say("  %zu window%s", entry->windows, plural(entry->windows));
    shmwin_say("  %llu put%s, %llu get%s, %llu accumulate%s, %s; all ranks together waited %.3f s",
               puts, plural(puts), gets, plural(gets), accumulates, plural(accumulates),
               size_text(counts[SHMWIN_BYTES]).of, (double)counts[SHMWIN_WAIT_NS] * 1e-9);
    if (counts[SHMWIN_QUEUED_CALLS])
        shmwin_say("  %.3g%% of the operations missed the direct path",
                   100.0 * (double)counts[SHMWIN_QUEUED_CALLS] /
                       (double)(puts + gets + accumulates));
}

void shmwin_summary_note_declined(const struct shmwin_request *request)
{
    int rank;
    PMPI_Comm_rank(request->comm, &rank);
    declined += rank == 0 && shmwin_settings[SHMWIN_SETTING_REPORT];
}

void shmwin_summary_print(void)
{
    unsigned long long spanning = atomic_exchange(&declined, 0);
    if (spanning)
        shmwin_say("%llu window%s spanned nodes and went to another component", spanning,
                   plural(spanning));
    bool could_be_faster = spanning;
    for (size_t i = 0; i < SHMWIN_COUNT_OF(entries) && entries[i].windows; i++) {
        print_entry(&entries[i]);
        could_be_faster |= entries[i].counts[SHMWIN_QUEUED_CALLS] > 0;
        entries[i] = (struct entry){0};
    }
    if (could_be_faster)
        shmwin_say("\"shmwin profile\" tells what that costs, and what would help");
}
