#include "osc_sm/tools/command/profile.h"

#include "osc_sm/tools/command/json.h"
#include "osc_sm/tools/command/options.h"
#include "osc_sm/tools/command/screen.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// A file that is to be written after the job.
struct output {
    const char *path; // NULL if it is not wanted
    bool is_new;
    struct stat file;
};

// Returns 0 or an errno. The descriptor stays open, so that the reader of a pipe waits for us.
static int try_to_open(struct output *output)
{
    if (!output->path)
        return 0;
    output->is_new = stat(output->path, &output->file) != 0;
    int fd = open(output->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    return fd < 0 || fstat(fd, &output->file) != 0 ? errno : 0;
}

static void refuse_program(const char *path)
{
    struct stat file;
    if (path && stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_mode & S_IXUSR)
        errx(SHMWIN_EXIT_USAGE, "%s is a program; name a file to write before it", path);
}

// Checks the output files before the job starts, so that a wrong name neither wastes a run nor
// overwrites a program. It leaves no new file.
static void check_outputs(const char *figures_path, const char *trace_path)
{
    struct output outputs[] = {{.path = figures_path}, {.path = trace_path}};
    char target[PATH_MAX];
    refuse_program(figures_path);
    refuse_program(trace_path);
    int figures_error = try_to_open(&outputs[0]), trace_error = try_to_open(&outputs[1]);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(outputs); i++)
        if (outputs[i].is_new && realpath(outputs[i].path, target))
            unlink(target);
    if ((errno = figures_error ? figures_error : trace_error))
        err(EXIT_FAILURE, "cannot write %s", figures_error ? figures_path : trace_path);
    const struct stat *a = &outputs[0].file, *b = &outputs[1].file;
    if (figures_path && trace_path && a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
        !S_ISCHR(a->st_mode))
        errx(SHMWIN_EXIT_USAGE, "--output and --trace need a file each, and %s is %s", figures_path,
             trace_path);
}

// Closes an output and reports any error. `file` is NULL if it could not be opened.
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
    check_outputs(figures_path, trace_path);
    shmwin_gather("OMPI_MCA_osc_shmwin_profile_dir", command, &gathered);
    shmwin_add_up(&gathered, &totals);
    size_t count = shmwin_advise(&totals, advice);
    if (!totals.ranks)
        return shmwin_complain_of_nothing("there is no profile", &gathered);
    shmwin_show_profile(&totals, advice, count);
    FILE *figures = figures_path ? fopen(figures_path, "we") : NULL;
    FILE *trace = trace_path ? fopen(trace_path, "we") : NULL;
    if (figures)
        shmwin_write_figures(figures, &totals, advice, count);
    if (trace)
        shmwin_write_trace(trace, &gathered);
    bool has_figures = finish(figures, figures_path), has_trace = finish(trace, trace_path);
    return gathered.status ? gathered.status : !(has_figures && has_trace);
}
