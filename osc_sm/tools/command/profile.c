#include "osc_sm/tools/command/profile.h"

#include "osc_sm/tools/command/call_sites.h"
#include "osc_sm/tools/command/json.h"
#include "osc_sm/tools/command/options.h"
#include "osc_sm/tools/command/text.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHOWN_SITES = 8, SHOWN_ADVICE = 3 };

// The job's own output may be going to a file or a pipe.
#define SHOW(...) fprintf(stderr, __VA_ARGS__)

static double percent(const struct shmwin_totals *totals, uint64_t ns)
{
    return totals->run_ns ? 100.0 * (double)ns / (double)totals->run_ns : 0;
}

static void show_call(const struct shmwin_totals *totals, const struct shmwin_call_total *call)
{
    const struct shmwin_call_record *sum = &call->sum;
    bool moves = sum->kind <= SHMWIN_ROW_UPDATE;
    SHOW("%5.1f%% %8.3f %6s %9s %9s  %s %s", percent(totals, sum->ns), (double)sum->ns * 1e-9,
         shmwin_text_count((double)sum->calls), moves ? shmwin_text_bytes((double)sum->bytes) : "",
         moves ? shmwin_text_bytes((double)shmwin_usual_bytes(sum)) : "",
         shmwin_text_printable(call->site), sum->call);
    if (call->site != call->window->site)
        SHOW(", window %s", shmwin_window_title(call->window->sum.name, call->window->site));
    if (call->culprit >= 0 && 4 * call->culprit_ns > sum->ns)
        SHOW(", waits for rank %d", call->culprit);
    SHOW("\n");
}

static void show_what_is_left_out(const struct shmwin_totals *totals)
{
    size_t shown = 0;
    if (totals->dropped_calls || totals->gathered->others)
        SHOW("Left out: %lu calls at further call sites, and %zu spawned or further ranks.\n",
             totals->dropped_calls, totals->gathered->others);
    for (const struct shmwin_window_total *window = totals->windows;
         window < totals->windows + totals->window_count; window++)
        if (window->sum.spans_nodes && window->sum.served)
            SHOW("Left out: the network part of the window %s. Its epochs show as flushes.\n",
                 shmwin_window_title(window->sum.name, window->site));
    SHMWIN_FOR_EACH_JOURNAL(journal, totals->gathered)
    {
        if (journal->open_call[0] && shown++ < SHOWN_SITES)
            SHOW("Left out: rank %d was still in %.31s at %s.\n", journal->rank, journal->open_call,
                 shmwin_text_printable(shmwin_site_name(journal, journal->open_site)));
    }
}

static void show(const struct shmwin_totals *totals, const struct shmwin_advice *advice,
                 size_t count)
{
    SHOW("\nshmwin profile: one-sided calls took %.0f%% of %.3f s on %zu rank%s%s\n",
         percent(totals, totals->rma_ns), (double)totals->run_ns * 1e-9 / (double)totals->ranks,
         totals->ranks, totals->ranks == 1 ? "" : "s",
         totals->has_ended ? "" : ", up to the last such call that returned");
    if (totals->call_count)
        SHOW("\n share  seconds  calls     bytes     usual  call site (summed over the ranks)\n");
    for (size_t i = 0; i < shmwin_min(totals->call_count, SHOWN_SITES); i++)
        show_call(totals, &totals->calls[i]);
    show_what_is_left_out(totals);
    for (size_t i = 0; i < shmwin_min(count, SHOWN_ADVICE); i++)
        SHOW("\n%s: %s%s\n  remedy: %s\n  risk:   %s\n", shmwin_text_printable(advice[i].site),
             advice[i].finding,
             advice[i].ns ? shmwin_text(" (%.0f%%)", percent(totals, advice[i].ns)) : "",
             advice[i].remedy, advice[i].risk);
    if (!count)
        SHOW(totals->window_count ? "\nNo advice: no known cause takes a tenth of the run.\n"
                                  : "\nThe program opened no window.\n");
}

// Before the job, so that a wrong name costs neither a run nor a program.
static void check_writable(const char *path)
{
    struct stat file;
    if (!path)
        return;
    bool exists = stat(path, &file) == 0;
    if (exists && S_ISREG(file.st_mode) && file.st_mode & S_IXUSR)
        errx(SHMWIN_EXIT_USAGE, "%s is a program; name a file to write before it", path);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        err(EXIT_FAILURE, "cannot write %s", path);
    if (!exists)
        unlink(path); // the descriptor stays, so that the reader of a pipe waits for us
}

// It is NULL if it could not be opened.
static bool finish(FILE *file, const char *path)
{
    bool has_failed = path && (!file || (ferror(file) | fclose(file)));
    if (has_failed)
        warn("cannot write %s", path);
    return !has_failed;
}

int shmwin_profile(char *command[])
{
    static struct shmwin_gathered gathered;
    static struct shmwin_totals totals;
    struct shmwin_advice advice[SHMWIN_MOST_ADVICE];
    const char *figures_path = NULL, *trace_path = NULL;
    while (shmwin_take_value(&command, "--output", &figures_path) ||
           shmwin_take_value(&command, "--trace", &trace_path)) {
    }
    command = shmwin_prepare_job(command, NULL);
    if (figures_path && trace_path && strcmp(figures_path, trace_path) == 0)
        errx(SHMWIN_EXIT_USAGE, "--output and --trace need a file each");
    check_writable(figures_path);
    check_writable(trace_path);
    shmwin_gather("OMPI_MCA_osc_shmwin_profile_dir", command, &gathered);
    shmwin_add_up(&gathered, &totals);
    size_t count = shmwin_advise(&totals, advice);
    if (!totals.ranks)
        return shmwin_complain_of_nothing("there is no profile", &gathered);
    show(&totals, advice, count);
    FILE *figures = figures_path ? fopen(figures_path, "we") : NULL;
    FILE *trace = trace_path ? fopen(trace_path, "we") : NULL;
    if (figures)
        shmwin_write_figures(figures, &totals, advice, count);
    if (trace)
        shmwin_write_trace(trace, &gathered);
    bool has_figures = finish(figures, figures_path), has_trace = finish(trace, trace_path);
    return gathered.status ? gathered.status : !(has_figures && has_trace);
}
