// One cause of slowness that a profile shows, with its remedy.
#pragma once

#include "osc_sm/tools/command/totals.h"

struct shmwin_advice {
    const char *cause; // a fixed word, for programs
    const char *site, *finding, *remedy, *risk;
    int rank; // the rank that causes it, or SHMWIN_NOBODY
    uint64_t ns;
};

// Looks for one cause in one window, and returns whether it has filled in `advice`.
typedef bool shmwin_finder(const struct shmwin_totals *totals,
                           const struct shmwin_window_total *window, struct shmwin_advice *advice);

// Whether a cost is worth reporting: a tenth of the run, and 20 ms.
static inline bool shmwin_matters(const struct shmwin_totals *totals, uint64_t ns)
{
    return ns >= UINT64_C(20000000) && ns * 10 >= totals->run_ns;
}
