#include "osc_sm/tools/command/findings.h"

#include "osc_sm/tools/command/suppressions.h"

enum { LONGEST_FLAG = 8 };

// The source lines that some rank has seen to poll a flag.
static struct {
    size_t count;
    const char *names[SHMWIN_MOST_REPORTED];
} polls;

static bool is_polling(const char *name)
{
    for (size_t i = 0; i < polls.count; i++)
        if (polls.names[i] == name)
            return true;
    return false;
}

static bool is_about_flag(const struct shmwin_reported *reported)
{
    const struct shmwin_finding *finding = reported->finding;
    return shmwin_is_about_order(finding->verdict) && finding->target != SHMWIN_NOBODY &&
           finding->last - finding->first < LONGEST_FLAG &&
           ((finding->earlier.kind == SHMWIN_LOAD && is_polling(reported->stacks[0]->frames[0])) ||
            (finding->later.kind == SHMWIN_LOAD && is_polling(reported->stacks[1]->frames[0])));
}

static const char *window_of(const struct shmwin_reported *reported)
{
    return shmwin_window_site(reported->journal, reported->finding->window);
}

// Whether `known`, which is at least as bad, says all that `other` would.
static bool covers(const struct shmwin_reported *known, const struct shmwin_reported *other)
{
    uint32_t verdict = other->finding->verdict, of_known = known->finding->verdict;
    if (verdict == SHMWIN_STRAY_BYTES)
        return (of_known == verdict || of_known == SHMWIN_OUT_OF_BOUNDS) &&
               window_of(known) == window_of(other);
    if (verdict == SHMWIN_DEADLOCK)
        return false;
    return (of_known == verdict ||
            (shmwin_is_about_order(of_known) && shmwin_is_about_order(verdict))) &&
           ((known->stacks[0] == other->stacks[0] && known->stacks[1] == other->stacks[1]) ||
            (known->stacks[0] == other->stacks[1] && known->stacks[1] == other->stacks[0]));
}

static void add(struct shmwin_findings *findings, struct shmwin_reported reported)
{
    if (reported.finding->verdict == SHMWIN_POLLING_LOOP) {
        if (polls.count < SHMWIN_MOST_REPORTED && !is_polling(reported.stacks[0]->frames[0]))
            polls.names[polls.count++] = reported.stacks[0]->frames[0];
        return;
    }
    if (findings->count == SHMWIN_MOST_REPORTED || is_about_flag(&reported))
        return;
    for (size_t i = 0; i < findings->count; i++)
        if (covers(&findings->of[i], &reported))
            return;
    reported.is_suppressed = shmwin_is_suppressed(reported.stacks[0]);
    reported.is_suppressed |= shmwin_is_suppressed(reported.stacks[1]);
    findings->of[findings->count++] = reported;
}

static const struct shmwin_stack *stack_of(const struct shmwin_gathered *gathered,
                                           struct shmwin_party_to_race party)
{
    return shmwin_site_stack(shmwin_journal_of(gathered, party.rank), party.site);
}

static void add_all(const struct shmwin_gathered *gathered, struct shmwin_findings *findings,
                    uint32_t first, uint32_t last)
{
    SHMWIN_FOR_EACH_JOURNAL(journal, gathered)
    for (const struct shmwin_finding *finding = journal->finding;
         finding < journal->finding + journal->findings; finding++)
        if (finding->verdict >= first && finding->verdict <= last)
            add(findings, (struct shmwin_reported){finding,
                                                   journal,
                                                   {stack_of(gathered, finding->earlier),
                                                    stack_of(gathered, finding->later)},
                                                   false});
}

void shmwin_findings_collect(const struct shmwin_gathered *gathered,
                             struct shmwin_findings *findings)
{
    add_all(gathered, findings, SHMWIN_POLLING_LOOP, SHMWIN_POLLING_LOOP);
    add_all(gathered, findings, 0, SHMWIN_FIRST_ERROR - 1);
    for (uint32_t verdict = SHMWIN_FIRST_ERROR; verdict < SHMWIN_POLLING_LOOP; verdict++)
        add_all(gathered, findings, verdict, verdict);
}
