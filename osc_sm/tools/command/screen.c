#include "osc_sm/tools/command/screen.h"

#include "osc_sm/tools/command/call_sites.h"
#include "osc_sm/tools/command/page_use.h"
#include "osc_sm/tools/command/text.h"

#include <stdlib.h>

enum { SHOWN_SITES = 8, SHOWN_WINDOWS = 3, SHOWN_ADVICE = 4, LEAST_SHOWN_BYTES = 1 << 20 };

// The job's own output may be going to a file or a pipe.
#define SHOW(...) fprintf(stderr, __VA_ARGS__)

static double percent(const struct shmwin_totals *totals, uint64_t ns)
{
    return totals->run_ns ? 100.0 * (double)ns / (double)totals->run_ns : 0;
}

static void show_call(const struct shmwin_totals *totals, const struct shmwin_call_total *call)
{
    const struct shmwin_call_record *sum = &call->sum;
    bool moves = sum->kind <= SHMWIN_ROW_UPDATE;
    SHOW("%5.1f%% %8.3f %6s %9s %9s  %s %s", percent(totals, sum->ns), (double)sum->ns * 1e-9,
         shmwin_text_count((double)sum->calls), moves ? shmwin_text_bytes((double)sum->bytes) : "",
         moves ? shmwin_text_bytes((double)shmwin_usual_bytes(sum)) : "",
         shmwin_text_printable(call->site), sum->call);
    if (call->window->site && call->site != call->window->site)
        SHOW(", window %s", shmwin_window_title(call->window->sum.name, call->window->site));
    if (call->culprit >= 0 && 4 * call->culprit_ns > sum->ns)
        SHOW(", waits for rank %d", call->culprit);
    SHOW("\n");
}

static int by_size(const void *left, const void *right)
{
    uint64_t a = (*(const struct shmwin_window_total *const *)left)->sum.pages.window_bytes,
             b = (*(const struct shmwin_window_total *const *)right)->sum.pages.window_bytes;
    return (a < b) - (a > b);
}

static void show_pages(const struct shmwin_totals *totals)
{
    const struct shmwin_window_total *windows[SHMWIN_MOST_WINDOWS];
    size_t count = 0;
    for (size_t i = 0; i < totals->window_count; i++)
        if (totals->windows[i].sum.pages.window_bytes >= LEAST_SHOWN_BYTES)
            windows[count++] = &totals->windows[i];
    qsort(windows, count, sizeof(const struct shmwin_window_total *), by_size);
    for (size_t i = 0; i < shmwin_min(count, SHOWN_WINDOWS); i++) {
        const struct shmwin_page_record *pages = &windows[i]->sum.pages;
        SHOW("\nThe window %s: %s, %.0f%% touched, about %.3f s (%.0f%%) in page faults\n  %s\n  "
             "%s\n",
             shmwin_window_title(windows[i]->sum.name, windows[i]->site),
             shmwin_text_bytes((double)pages->window_bytes),
             100.0 * (double)pages->touched_bytes / (double)shmwin_max(pages->bytes, 1),
             (double)pages->all_fault_ns * 1e-9, percent(totals, pages->all_fault_ns),
             shmwin_describe_page_size(pages), shmwin_describe_numa_nodes(pages));
    }
}

static void show_what_is_left_out(const struct shmwin_totals *totals)
{
    size_t shown = 0;
    if (totals->dropped_calls || totals->gathered->others)
        SHOW("Left out: %lu calls at further call sites, and %zu spawned or further ranks.\n",
             totals->dropped_calls, totals->gathered->others);
    for (const struct shmwin_window_total *window = totals->windows;
         window < totals->windows + totals->window_count; window++)
        if (window->sum.spans_nodes && window->sum.served)
            SHOW("Left out: the network part of the window %s. Its epochs show as flushes.\n",
                 shmwin_window_title(window->sum.name, window->site));
    SHMWIN_FOR_EACH_JOURNAL(journal, totals->gathered)
    {
        if (journal->open_call[0] && shown++ < SHOWN_SITES)
            SHOW("Left out: rank %d was still in %.31s at %s.\n", journal->rank, journal->open_call,
                 shmwin_text_printable(shmwin_site_name(journal, journal->open_site)));
    }
}

void shmwin_show_profile(const struct shmwin_totals *totals, const struct shmwin_advice *advice,
                         size_t count)
{
    SHOW("\nshmwin profile: one-sided calls took %.0f%% of %.3f s on %zu rank%s%s%s\n",
         percent(totals, totals->rma_ns), (double)totals->run_ns * 1e-9 / (double)totals->ranks,
         totals->ranks, totals->ranks == 1 ? "" : "s",
         totals->collective_ns
             ? shmwin_text(", and collectives %.0f%%", percent(totals, totals->collective_ns))
             : "",
         totals->has_ended ? "" : ", up to the last such call that returned");
    if (totals->call_count)
        SHOW("\n share  seconds  calls     bytes     usual  call site (summed over the ranks)\n");
    for (size_t i = 0; i < shmwin_min(totals->call_count, SHOWN_SITES); i++)
        show_call(totals, &totals->calls[i]);
    show_what_is_left_out(totals);
    show_pages(totals);
    for (size_t i = 0; i < shmwin_min(count, SHOWN_ADVICE); i++)
        SHOW("\n%s: %s%s\n  remedy: %s\n  risk:   %s\n", shmwin_text_printable(advice[i].site),
             advice[i].finding,
             advice[i].ns ? shmwin_text(" (%.0f%%)", percent(totals, advice[i].ns)) : "",
             advice[i].remedy, advice[i].risk);
    if (!count)
        SHOW(totals->window_count ? "\nNo advice: no known cause takes a tenth of the run.\n"
                                  : "\nThe program opened no window.\n");
}
