// The findings of all ranks, as the report of "shmwin check" has them: the worst for each pair of
// call stacks, without those that are suppressed.
#pragma once

#include "osc_sm/tools/command/call_sites.h"
#include "osc_sm/tools/command/gather.h"

enum { SHMWIN_MOST_REPORTED = 4096 };

struct shmwin_reported {
    const struct shmwin_finding *finding;
    const struct shmwin_journal *journal; // the one that holds the finding
    const struct shmwin_stack *stacks[2]; // of its earlier party, and its later one
    bool is_suppressed;
};

// In the order of enum shmwin_verdict_of_check, except that races come as they were found.
struct shmwin_findings {
    size_t count;
    struct shmwin_reported of[SHMWIN_MOST_REPORTED];
};

void shmwin_findings_collect(const struct shmwin_gathered *gathered,
                             struct shmwin_findings *findings);
