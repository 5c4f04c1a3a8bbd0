#include "osc_sm/tools/command/report.h"

#include "osc_sm/tools/command/text.h"
#include "osc_sm/tools/command/totals.h"

enum { MOST_CALLERS = 3, MOST_POSSIBLE_RACES = 5 };

#define SHOW(...) fprintf(stderr, __VA_ARGS__)

static const char *const deeds[SHMWIN_PARTY_KINDS] = {
    [SHMWIN_LOAD] = "loads",
    [SHMWIN_STORE] = "stores",
    [SHMWIN_REMOTE_READ] = "gets",
    [SHMWIN_REMOTE_WRITE] = "puts",
    [SHMWIN_BUFFER_READ] = "has an operation read them",
    [SHMWIN_BUFFER_WRITE] = "has an operation write them",
    [SHMWIN_MESSAGE_READ] = "sends them",
    [SHMWIN_MESSAGE_WRITE] = "receives into them",
    [SHMWIN_ATOMIC_READ] = "fetches",
    [SHMWIN_ATOMIC_WRITE] = "accumulates",
    [SHMWIN_CPU_READ] = "loads atomically",
    [SHMWIN_CPU_WRITE] = "writes atomically",
    [SHMWIN_SHARED_HOLD] = "takes a shared lock",
    [SHMWIN_EXCLUSIVE_HOLD] = "takes an exclusive lock",
    [SHMWIN_LONE_SHARED_HOLD] = "takes a shared lock with MPI_MODE_NOCHECK",
    [SHMWIN_LONE_EXCLUSIVE_HOLD] = "takes an exclusive lock with MPI_MODE_NOCHECK",
    [SHMWIN_CHANGE] = "has changed them before the operation ends",
    [SHMWIN_ASSERTION] = "synchronises",
    [SHMWIN_FREE] = "frees",
};

static const char *const remedies[SHMWIN_VERDICTS] = {
    [SHMWIN_MISSING_FLUSH] =
        "missing: a flush between them; a local one completes nothing at the target",
    [SHMWIN_MISSING_FLUSH_AND_ORDER] =
        "missing: a flush or the end of the epoch after the first, and then a barrier or a message",
    [SHMWIN_MISSING_LOCAL_FLUSH] =
        "missing: a local flush, a wait for the request or the end of the epoch between them",
    [SHMWIN_MISSING_ORDER] =
        "missing: a barrier, a message or a fence between them, after a flush of any operation",
    [SHMWIN_MISSING_EXCLUSION] =
        "missing: an exclusive lock, or a barrier or a message between them",
    [SHMWIN_MISSING_SYNC] = "missing: MPI_Win_sync after the first and before the second",
    [SHMWIN_MISSING_LIKE_TYPES] =
        "missing: one datatype and alignment for both, or a flush and a barrier between them",
    [SHMWIN_FALSE_NOCHECK] = "MPI_MODE_NOCHECK is false: no barrier or message orders them",
    [SHMWIN_FALSE_NOPUT] = "MPI_MODE_NOPUT is false",
    [SHMWIN_FALSE_NOPRECEDE] = "MPI_MODE_NOPRECEDE is false",
    [SHMWIN_MISSING_THREAD_ORDER] = "missing: a barrier, a lock or a join between the two threads",
    [SHMWIN_MISSING_ATOMICITY] =
        "missing: an atomic access in the place of the plain one, or a barrier between them",
    [SHMWIN_STRAY_BYTES] = "a store that was not seen has changed them",
    [SHMWIN_MEMORY_FREED] = "missing: the end of all operations before the memory is freed",
    [SHMWIN_RACE_OR_FLAG] =
        "no MPI call orders them, so this is a race unless the program uses atomic flags",
    [SHMWIN_FALSE_SHARING] =
        "they write different bytes of one cache line over and over; keep those 128 bytes apart",
};

// The headings of all verdicts but the races, which share one.
static const char *const headings[SHMWIN_VERDICTS] = {
    [SHMWIN_OUT_OF_BOUNDS] = "access outside",
    [SHMWIN_STRAY_BYTES] = "access outside",
    [SHMWIN_WINDOW_FREED] = "access after MPI_Win_free to",
    [SHMWIN_MEMORY_FREED] = "operation on freed memory in",
    [SHMWIN_BROKEN_RULE] = "misuse of epochs in",
    [SHMWIN_RACE_OR_FLAG] = "note: possible race in",
    [SHMWIN_FALSE_SHARING] = "note: false sharing in",
};

static const char *describe_bytes(const struct shmwin_finding *finding)
{
    if (finding->target == SHMWIN_NOBODY)
        return shmwin_text("a buffer of rank %d, %ld bytes at %#lx", finding->later.rank,
                           finding->last - finding->first + 1, finding->first);
    if (finding->last < finding->first)
        return shmwin_text("target %d", finding->target);
    return shmwin_text(finding->first >> 40 > 0 ? "target %d, bytes %#lx to %#lx"
                                                : "target %d, bytes %ld to %ld",
                       finding->target, finding->first, finding->last);
}

static const char *describe_callers(const struct shmwin_stack *stack)
{
    const char *text = "";
    for (size_t i = 1; i < stack->depth && i <= MOST_CALLERS; i++)
        text = shmwin_text("%s, %s %s", text, i == 1 ? "called from" : "from", stack->frames[i]);
    return shmwin_text_printable(text);
}

static void show_party(const struct shmwin_reported *reported, size_t index, const char *ranks)
{
    const struct shmwin_finding *finding = reported->finding;
    const struct shmwin_party_to_race *party = index ? &finding->later : &finding->earlier;
    const char *deed =
        party->kind == SHMWIN_CALL
            ? shmwin_text_printable(shmwin_text("%.*s", (int)sizeof finding->text, finding->text))
            : deeds[party->kind % SHMWIN_PARTY_KINDS];
    SHOW("  %s: rank %d %s%s%s\n", shmwin_text_printable(reported->stacks[index]->frames[0]),
         party->rank, deed, describe_callers(reported->stacks[index]), ranks);
}

static void show_finding(const struct shmwin_reported *reported)
{
    const struct shmwin_finding *finding = reported->finding;
    uint32_t verdict = finding->verdict;
    bool has_one_party = verdict == SHMWIN_OUT_OF_BOUNDS || verdict == SHMWIN_BROKEN_RULE,
         has_bytes = verdict != SHMWIN_BROKEN_RULE && verdict != SHMWIN_WINDOW_FREED;
    SHOW("shmwin: %s the window %s%s%s\n", headings[verdict] ? headings[verdict] : "race in",
         shmwin_window_title(reported->journal->window[finding->window % SHMWIN_MOST_WINDOWS].name,
                             shmwin_window_site(reported->journal, finding->window)),
         has_bytes ? ", " : "", has_bytes ? describe_bytes(finding) : "");
    for (size_t i = 0; verdict != SHMWIN_STRAY_BYTES && i < (has_one_party ? 1 : 2); i++)
        show_party(reported, i, "");
    if (remedies[verdict])
        SHOW("  %s\n", remedies[verdict]);
}

static bool wait_alike(const struct shmwin_reported *a, const struct shmwin_reported *b)
{
    return a->stacks[0] == b->stacks[0] &&
           strncmp(a->finding->text, b->finding->text, sizeof a->finding->text) == 0;
}

// The ranks that wait in the same call at one call site share a line.
static void show_deadlock(const struct shmwin_reported *first, const struct shmwin_reported *end)
{
    SHOW("shmwin: deadlock: every rank waits for another\n");
    for (const struct shmwin_reported *waiter = first; waiter < end; waiter++) {
        size_t before = 0, after = 0;
        for (const struct shmwin_reported *other = first; other < end; other++)
            if (wait_alike(other, waiter) && other != waiter)
                ++*(other < waiter ? &before : &after);
        if (!before)
            show_party(waiter, 0,
                       after ? shmwin_text("; so %s %zu more", after > 1 ? "do" : "does", after)
                             : "");
    }
}

static void show_missing_syncs(const struct shmwin_reported *first, size_t count)
{
    SHOW("shmwin: note: %s and %s%s are ordered, but with no MPI_Win_sync after the store and "
         "before the other access; "
         "the standard asks for it, unless the program has fences of its own (--strict)\n",
         shmwin_text_printable(first->stacks[0]->frames[0]),
         shmwin_text_printable(first->stacks[1]->frames[0]),
         count > 1 ? shmwin_text(", and %zu more pair%s of lines,", count - 1, count > 2 ? "s" : "")
                   : "");
}

static const struct shmwin_reported *show_deadlock_from(const struct shmwin_reported *first,
                                                        const struct shmwin_findings *findings)
{
    const struct shmwin_reported *end = first;
    while (end < findings->of + findings->count && end->finding->verdict == SHMWIN_DEADLOCK)
        end++;
    show_deadlock(first, end);
    return end - 1;
}

struct shmwin_finding_counts shmwin_report_findings(const struct shmwin_findings *findings,
                                                    bool is_strict)
{
    struct shmwin_finding_counts counts = {0};
    const struct shmwin_reported *first_sync = NULL;
    size_t syncs = 0;
    for (const struct shmwin_reported *reported = findings->of;
         reported < findings->of + findings->count; reported++) {
        uint32_t verdict = reported->finding->verdict;
        bool is_race =
            verdict < SHMWIN_FIRST_ERROR || (verdict == SHMWIN_MISSING_SYNC && is_strict);
        if (verdict == SHMWIN_DEADLOCK) {
            reported = show_deadlock_from(reported, findings);
            counts.errors++;
        } else if (reported->is_suppressed) {
            counts.suppressed++;
        } else if (verdict == SHMWIN_MISSING_SYNC && !is_strict) {
            first_sync = syncs++ ? first_sync : reported;
        } else if (verdict != SHMWIN_RACE_OR_FLAG ||
                   counts.possible_races++ < MOST_POSSIBLE_RACES) {
            show_finding(reported);
            counts.races += is_race;
            counts.errors += !is_race && verdict < SHMWIN_FIRST_NOTE;
        }
    }
    if (first_sync)
        show_missing_syncs(first_sync, syncs);
    return counts;
}
