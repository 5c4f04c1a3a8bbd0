// A profile, summed over the ranks. Times are those of all ranks together.
#pragma once

#include "osc_sm/tools/command/gather.h"

struct shmwin_window_total {
    const char *site;
    struct shmwin_window_record sum;
    uint64_t ranks; // that have opened such windows
};

struct shmwin_call_total {
    const char *site;
    const struct shmwin_window_total *window;
    struct shmwin_call_record sum; // its `culprits` are not summed
    int culprit;                   // who was waited for longest, or SHMWIN_NOBODY
    uint64_t culprit_ns;
};

struct shmwin_totals {
    const struct shmwin_gathered *gathered;
    size_t ranks, window_count, call_count;
    uint64_t run_ns, rma_ns, collective_ns, dropped_calls;
    bool has_ended;
    struct shmwin_window_total windows[SHMWIN_MOST_WINDOWS];
    struct shmwin_window_total no_window;             // that of the collectives
    struct shmwin_call_total calls[SHMWIN_MOST_ROWS]; // the costliest first
};

void shmwin_add_up(const struct shmwin_gathered *gathered, struct shmwin_totals *totals);

// A rank's time, less what the profiler has spent on finding call sites.
uint64_t shmwin_run_ns(const struct shmwin_journal *journal);

// The totals of one rank, which the next call overwrites.
const struct shmwin_totals *shmwin_totals_of_rank(const struct shmwin_journal *journal);

// The median, or the power of two below it if the sizes vary.
uint64_t shmwin_usual_bytes(const struct shmwin_call_record *row);

// Its name and call site, or its call site alone.
const char *shmwin_window_title(const char *name, const char *site);
