// Enters calls into the journal, for "shmwin profile". Thread-safe.
#pragma once

#include "osc_sm/tools/journal/format.h"
#include "osc_sm/windows/window/window.h"

// What is known of one call.
struct shmwin_measure {
    const char *call; // lives for ever
    enum shmwin_row_kind kind;
    uint32_t site, window;
    int peer; // the job rank of an operation's target, or of who was waited for; or SHMWIN_NOBODY
    size_t bytes;
    bool is_queued, fetches;
    uint32_t unseen;       // skipped calls that it stands for
    uint64_t start_ns, ns; // 0 if it was not timed; a sample's time stands for all that were not
    uint64_t waited_ns, unwinding_ns;
};

bool shmwin_is_profiling(void);

// Before a call that may wait for another rank.
void shmwin_record_entry(const struct shmwin_measure *measure);

// Returns the index of its row.
uint32_t shmwin_record_call(const struct shmwin_measure *measure);

// More calls of that row, which moved nothing and were not timed.
void shmwin_record_unseen(uint32_t row, uint32_t calls);

// An epoch that ends now, and was begun by the call of that row.
void shmwin_record_epoch(uint32_t row, int target, uint64_t start_ns);

// The creation or the freeing of a window, which ends now.
void shmwin_record_life(const char *call, uint32_t window, uint64_t start_ns);
