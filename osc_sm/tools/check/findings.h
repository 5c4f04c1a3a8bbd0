// Enters races into the journal, each pair of places once. The caller has the checker's mutex.
#pragma once

#include "osc_sm/tools/journal/format.h"

void shmwin_finding_add(struct shmwin_finding finding);

// Whether an access of this rank at that site is the earlier one of a race.
bool shmwin_finding_exists(uint32_t site);

static inline struct shmwin_party_to_race shmwin_party_of(const struct shmwin_access *access)
{
    return (struct shmwin_party_to_race){access->rank, access->site, access->kind};
}
