#include "osc_sm/tools/command/check.h"

#include "osc_sm/tools/command/call_sites.h"
#include "osc_sm/tools/command/flags.h"
#include "osc_sm/tools/command/options.h"
#include "osc_sm/tools/command/text.h"
#include "osc_sm/tools/command/totals.h"

#include <ctype.h>
#include <err.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_RACE = 66, MOST_PATTERNS = 1024, MOST_RACES = 4096 };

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
    [SHMWIN_SHARED_HOLD] = "takes a shared lock",
    [SHMWIN_EXCLUSIVE_HOLD] = "takes an exclusive lock",
    [SHMWIN_LONE_SHARED_HOLD] = "takes a shared lock with MPI_MODE_NOCHECK",
    [SHMWIN_LONE_EXCLUSIVE_HOLD] = "takes an exclusive lock with MPI_MODE_NOCHECK",
    [SHMWIN_CHANGE] = "has changed them before the operation ends",
    [SHMWIN_ASSERTION] = "synchronises",
};

static const char *const remedies[SHMWIN_MISSINGS] = {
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
};

static struct {
    size_t count;
    char *of[MOST_PATTERNS];
} patterns;

static struct {
    size_t count, suppressed;
    const char *places[MOST_RACES][2];
} races;

static void read_suppressions(const char *path)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t room = 0;
    for (ssize_t length; file && (length = getline(&line, &room, file)) >= 0;) {
        while (length && isspace((unsigned char)line[length - 1]))
            line[--length] = '\0';
        const char *pattern = line + strspn(line, " \t");
        if (patterns.count == MOST_PATTERNS)
            errx(SHMWIN_EXIT_USAGE, "%s has more than %d patterns", path, MOST_PATTERNS);
        if (*pattern && *pattern != '#')
            patterns.of[patterns.count++] = shmwin_text("%s", pattern);
    }
    if (!file || ferror(file))
        err(SHMWIN_EXIT_USAGE, "cannot read %s", path);
    free(line);
    fclose(file);
}

static bool is_suppressed(const char *place)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (fnmatch(patterns.of[i], place, 0) == 0)
            return true;
    return false;
}

static bool is_new(const char *first, const char *second)
{
    for (size_t i = 0; i < races.count; i++)
        if ((races.places[i][0] == first && races.places[i][1] == second) ||
            (races.places[i][0] == second && races.places[i][1] == first))
            return false;
    if (races.count == MOST_RACES)
        return false;
    races.places[races.count][0] = first;
    races.places[races.count++][1] = second;
    return true;
}

static const char *describe_bytes(const struct shmwin_finding *finding)
{
    if (finding->target == SHMWIN_NOBODY)
        return shmwin_text("a buffer of rank %d, %ld bytes at %#lx", finding->later.rank,
                           finding->last - finding->first + 1, finding->first);
    if (finding->last < finding->first)
        return shmwin_text("target %d", finding->target);
    return shmwin_text(finding->first >> 40 ? "target %d, bytes %#lx to %#lx"
                                            : "target %d, bytes %ld to %ld",
                       finding->target, finding->first, finding->last);
}

static void show_finding(const struct shmwin_gathered *gathered,
                         const struct shmwin_journal *journal, const struct shmwin_finding *finding)
{
    const struct shmwin_party_to_race *parties[] = {&finding->earlier, &finding->later};
    const char *places[2];
    for (size_t i = 0; i < 2; i++)
        places[i] =
            shmwin_site_name(shmwin_journal_of(gathered, parties[i]->rank), parties[i]->site);
    if (!is_new(places[0], places[1]))
        return;
    if (is_suppressed(places[0]) || is_suppressed(places[1])) {
        races.suppressed++;
        return;
    }
    SHOW("shmwin: race in the window %s, %s\n",
         shmwin_window_title(journal->window[finding->window % SHMWIN_MOST_WINDOWS].name,
                             shmwin_window_site(journal, finding->window)),
         describe_bytes(finding));
    for (size_t i = 0; i < 2; i++)
        SHOW("  %s: rank %d %s\n", shmwin_text_printable(places[i]), parties[i]->rank,
             deeds[parties[i]->kind % SHMWIN_PARTY_KINDS]);
    bool may_be_polled = finding->target != SHMWIN_NOBODY && finding->last - finding->first < 8 &&
                         (parties[0]->kind == SHMWIN_LOAD || parties[1]->kind == SHMWIN_LOAD) &&
                         finding->missing != SHMWIN_MISSING_SYNC;
    SHOW("  %s%s\n", remedies[finding->missing % SHMWIN_MISSINGS],
         may_be_polled ? "; a flag that is polled must be volatile" : "");
}

static void show_summary(const struct shmwin_totals *totals)
{
    size_t found = races.count - races.suppressed;
    uint64_t dropped = 0;
    bool is_instrumented = false;
    SHMWIN_FOR_EACH_JOURNAL(journal, totals->gathered)
    {
        dropped += journal->dropped_history;
        is_instrumented |= journal->is_instrumented;
    }
    SHOW("shmwin check: %zu race%s on %zu ranks%s\n", found, found == 1 ? "" : "s", totals->ranks,
         races.suppressed ? shmwin_text(", and %zu suppressed", races.suppressed) : "");
    for (const struct shmwin_window_total *window = totals->windows;
         window < totals->windows + totals->window_count; window++)
        if (window->sum.checked < window->sum.opened)
            SHOW("  not covered: the window %s, %s\n",
                 shmwin_window_title(window->sum.name, window->site),
                 window->sum.spans_nodes ? "which spans nodes"
                 : window->sum.served    ? "which is too large, or has ranks that are not checked"
                                         : "which another component serves");
    if (totals->gathered->others)
        SHOW("  not covered: %zu spawned or further ranks\n", totals->gathered->others);
    if (dropped)
        SHOW("  history was dropped %lu times for lack of room, so further races may have been "
             "missed\n",
             dropped);
    if (!is_instrumented)
        SHOW("  loads and stores are not covered; build with \"shmwin check --cflags\" and "
             "\"--libs\"\n");
}

int shmwin_check(char *command[])
{
    static struct shmwin_gathered gathered;
    static struct shmwin_totals totals;
    const char *path;
    bool wants_libs = shmwin_take_flag(&command, "--libs"),
         wants_cflags = shmwin_take_flag(&command, "--cflags");
    wants_libs |= shmwin_take_flag(&command, "--libs");
    if (wants_cflags || wants_libs)
        return (wants_cflags && shmwin_print_compiler_flags(command[1])) ||
               (wants_libs && shmwin_print_linker_flags());
    while (shmwin_take_value(&command, "--suppress", &path))
        read_suppressions(path);
    shmwin_gather("OMPI_MCA_osc_shmwin_races_dir", shmwin_prepare_job(command, "check"), &gathered);
    shmwin_add_up(&gathered, &totals);
    SHMWIN_FOR_EACH_JOURNAL(journal, &gathered)
    for (uint32_t i = 0; i < journal->findings; i++)
        show_finding(&gathered, journal, &journal->finding[i]);
    if (!totals.ranks)
        return shmwin_complain_of_nothing("nothing was checked", &gathered);
    show_summary(&totals);
    return races.count > races.suppressed ? EXIT_RACE : gathered.status;
}
