#include "osc_sm/tools/check/findings.h"

#include "osc_sm/tools/journal/journal.h"

static bool are_same(struct shmwin_party_to_race a, struct shmwin_party_to_race b)
{
    return a.rank == b.rank && a.site == b.site;
}

// The bytes of the first race grow while further ones follow them without a gap.
void shmwin_finding_add(struct shmwin_finding finding)
{
    struct shmwin_journal *journal = shmwin_journal;
    for (struct shmwin_finding *known = journal->finding;
         known < journal->finding + journal->findings; known++) {
        if (are_same(known->earlier, finding.earlier) && are_same(known->later, finding.later)) {
            if (known->window == finding.window && known->target == finding.target &&
                known->last + 1 == finding.first)
                known->last = finding.last;
            return;
        }
    }
    if (journal->findings < SHMWIN_MOST_FINDINGS) {
        journal->finding[journal->findings] = finding;
        journal->findings++;
    }
}

bool shmwin_finding_exists(uint32_t site)
{
    for (uint32_t i = 0; i < shmwin_journal->findings; i++)
        if (are_same(shmwin_journal->finding[i].earlier,
                     (struct shmwin_party_to_race){shmwin_journal->rank, site, 0}))
            return true;
    return false;
}
