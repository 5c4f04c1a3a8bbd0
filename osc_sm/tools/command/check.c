#include "osc_sm/tools/command/check.h"

#include "osc_sm/tools/check/library/runtime.h"
#include "osc_sm/tools/command/flags.h"
#include "osc_sm/tools/command/options.h"
#include "osc_sm/tools/command/report.h"
#include "osc_sm/tools/command/suppressions.h"
#include "osc_sm/tools/command/text.h"
#include "osc_sm/tools/command/totals.h"

enum { EXIT_FINDING = 66 };

#define SHOW(...) fprintf(stderr, __VA_ARGS__)

// How much of the program the ranks have seen.
struct coverage {
    bool is_instrumented, is_script;
    uint64_t samples, unsampled_stretches, dropped;
};

static struct coverage coverage_of(const struct shmwin_gathered *gathered)
{
    struct coverage coverage = {0};
    SHMWIN_FOR_EACH_JOURNAL(journal, gathered)
    {
        coverage.is_instrumented |= journal->is_instrumented;
        coverage.samples += journal->sampled_accesses;
        coverage.unsampled_stretches += journal->unsampled_stretches;
        coverage.dropped += journal->dropped_history;
        for (uint32_t site = 1; site < journal->sites; site++)
            coverage.is_script |= journal->site[site].frame[0].is_line;
    }
    return coverage;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void show_limits(struct coverage coverage)
{
    const char *advice =
        coverage.is_script ? ""
                           : "; to check all, build with \"shmwin check --cflags\" and \"--libs\"";
    if (coverage.is_instrumented)
        return;
    if (coverage.samples)
        SHOW("shmwin check: loads and stores were only sampled, %lu time%s%s%s\n", coverage.samples,
             plural(coverage.samples),
             coverage.unsampled_stretches ? " and not throughout the run" : "", advice);
    else
        SHOW("shmwin check: no loads and stores were seen%s\n", advice);
}

static const char *mention(size_t count, const char *what)
{
    return count ? shmwin_text(", %zu %s%s", count, what, plural(count)) : "";
}

static void show_summary(const struct shmwin_totals *totals, struct shmwin_finding_counts counts,
                         struct coverage coverage)
{
    SHOW("shmwin check: %zu race%s on %zu ranks%s%s%s%s\n", counts.races, plural(counts.races),
         totals->ranks,
         coverage.is_instrumented ? ""
         : coverage.samples       ? " among MPI calls and samples"
                                  : " among MPI calls alone",
         mention(counts.possible_races, "possible race"), mention(counts.errors, "other error"),
         counts.suppressed ? shmwin_text(", and %zu suppressed", counts.suppressed) : "");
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
    if (coverage.dropped)
        SHOW("  history was dropped %lu times for lack of room, so further races may have been "
             "missed\n",
             coverage.dropped);
}

int shmwin_check(char *command[])
{
    static struct shmwin_gathered gathered;
    static struct shmwin_totals totals;
    static struct shmwin_findings findings;
    const char *path;
    bool wants_libs = shmwin_take_flag(&command, "--libs"),
         wants_cflags = shmwin_take_flag(&command, "--cflags");
    wants_libs |= shmwin_take_flag(&command, "--libs");
    if (wants_cflags || wants_libs)
        return (wants_cflags && shmwin_print_compiler_flags(command[1])) ||
               (wants_libs && shmwin_print_linker_flags());
    bool is_strict = shmwin_take_flag(&command, "--strict");
    while (shmwin_take_value(&command, "--suppress", &path)) {
        shmwin_suppressions_read(path);
        is_strict |= shmwin_take_flag(&command, "--strict");
    }
    shmwin_gather(SHMWIN_CHECK_VARIABLE, shmwin_prepare_job(command, "check"), &gathered);
    shmwin_add_up(&gathered, &totals);
    if (!totals.ranks)
        return shmwin_complain_of_nothing("nothing was checked", &gathered);
    struct coverage coverage = coverage_of(&gathered);
    show_limits(coverage);
    shmwin_findings_collect(&gathered, &findings);
    struct shmwin_finding_counts counts = shmwin_report_findings(&findings, is_strict);
    shmwin_suppressions_show_unused();
    show_summary(&totals, counts, coverage);
    return counts.races || counts.errors ? EXIT_FINDING : gathered.status;
}
