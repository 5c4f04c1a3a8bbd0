// Puts the findings of "shmwin check" into words, on standard error.
#pragma once

#include "osc_sm/tools/command/findings.h"

struct shmwin_finding_counts {
    size_t races, errors, possible_races, suppressed;
};

// If it is strict, accesses that lack only MPI_Win_sync are races.
struct shmwin_finding_counts shmwin_report_findings(const struct shmwin_findings *findings,
                                                    bool is_strict);
