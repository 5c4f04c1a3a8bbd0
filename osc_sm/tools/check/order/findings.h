// Enters what the checker finds into the journal. The caller has the checker's mutex.
#pragma once

#include "osc_sm/tools/check/order/order.h"
#include "osc_sm/tools/journal/format.h"

// Each pair of parties is kept once, with its worst verdict.
void shmwin_finding_add(struct shmwin_finding finding);

// Whether an access of this rank at that site is the earlier one of a race.
bool shmwin_finding_exists(uint32_t site);

// Takes back all findings with this verdict.
void shmwin_findings_withdraw(enum shmwin_verdict_of_check verdict);

static inline struct shmwin_party_to_race shmwin_party_of(const struct shmwin_access *access)
{
    return (struct shmwin_party_to_race){shmwin_rank_of_timeline(access->timeline), access->site,
                                         access->kind};
}

static inline struct shmwin_party_to_race shmwin_own_party(uint32_t kind, uint32_t site)
{
    return (struct shmwin_party_to_race){shmwin_own_rank, site, kind};
}

// With an empty range of bytes.
static inline struct shmwin_finding shmwin_finding_of(uint32_t window,
                                                      enum shmwin_verdict_of_check verdict,
                                                      struct shmwin_party_to_race earlier,
                                                      struct shmwin_party_to_race later)
{
    return (struct shmwin_finding){.window = window,
                                   .verdict = verdict,
                                   .target = earlier.rank,
                                   .last = -1,
                                   .earlier = earlier,
                                   .later = later};
}

static inline struct shmwin_finding shmwin_finding_at(struct shmwin_finding finding, int target,
                                                      int64_t first, int64_t last)
{
    finding.target = target;
    finding.first = first;
    finding.last = last;
    return finding;
}
