#include "osc_sm/tools/check/order/findings.h"

#include "osc_sm/tools/journal/journal.h"

static bool are_same(struct shmwin_party_to_race a, struct shmwin_party_to_race b)
{
    return a.rank == b.rank && a.site == b.site;
}

static bool are_alike(const struct shmwin_finding *a, const struct shmwin_finding *b)
{
    return are_same(a->earlier, b->earlier) && are_same(a->later, b->later) &&
           (a->verdict == b->verdict ||
            (shmwin_is_about_order(a->verdict) && shmwin_is_about_order(b->verdict))) &&
           (a->earlier.site || a->window == b->window);
}

// A loop brings the same finding many times in a row, so the search begins where it last ended.
static struct shmwin_finding *find_like(const struct shmwin_finding *finding)
{
    static uint32_t at;
    for (uint32_t left = shmwin_journal->findings; left; left--) {
        if (are_alike(&shmwin_journal->finding[at], finding))
            return &shmwin_journal->finding[at];
        at = at + 1 < shmwin_journal->findings ? at + 1 : 0;
    }
    return NULL;
}

// The bytes of a finding grow while further ones follow them without a gap. Notes may take only
// half of the room.
void shmwin_finding_add(struct shmwin_finding finding)
{
    struct shmwin_journal *journal = shmwin_journal;
    struct shmwin_finding *known = find_like(&finding);
    bool is_note = finding.verdict >= SHMWIN_FIRST_NOTE && finding.verdict != SHMWIN_POLLING_LOOP;
    if (!known && journal->findings < SHMWIN_MOST_FINDINGS / (is_note ? 2U : 1U)) {
        journal->finding[journal->findings] = finding;
        journal->findings++;
    } else if (known && known->verdict >= SHMWIN_FIRST_NOTE && finding.verdict < known->verdict) {
        *known = finding;
    } else if (known && known->window == finding.window && known->target == finding.target &&
               known->last + 1 == finding.first) {
        known->last = finding.last;
    }
}

bool shmwin_finding_exists(uint32_t site)
{
    for (uint32_t i = 0; i < shmwin_journal->findings; i++)
        if (shmwin_journal->finding[i].verdict < SHMWIN_FIRST_ERROR &&
            are_same(shmwin_journal->finding[i].earlier, shmwin_own_party(0, site)))
            return true;
    return false;
}

void shmwin_findings_withdraw(enum shmwin_verdict_of_check verdict)
{
    for (uint32_t i = 0; i < shmwin_journal->findings; i++)
        if (shmwin_journal->finding[i].verdict == verdict)
            shmwin_journal->finding[i].verdict = SHMWIN_WITHDRAWN;
}
