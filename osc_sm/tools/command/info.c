#include "osc_sm/tools/command/info.h"

#include "osc_sm/tools/command/installation.h"
#include "osc_sm/tools/command/launch.h"
#include "osc_sm/tools/command/machine.h"
#include "osc_sm/tools/command/open_mpi.h"
#include "osc_sm/tools/command/paths.h"
#include "osc_sm/tools/command/row.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum verdict { SERVED, NOT_SERVED, UNFINISHED };

struct job {
    const struct shmwin_installation *installation;
    const char *library_dir; // of the launcher's Open MPI, or empty
    char *const *options;
    bool plain; // launched as by mpirun alone, and not shown
};

// Lets the probe run as root and on one core. These are variables, because a launcher such as srun
// would not know the options.
static void relax_launcher(void)
{
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 0);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 0);
    setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 0);
    setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 0);
    setenv("MPIEXEC_TIMEOUT", "60", 0);
}

// A bundle's probe was built on another machine, and must be told where this Open MPI's libmpi is.
static void offer_library(const char *directory)
{
    char *path;
    const char *others = getenv("LD_LIBRARY_PATH");
    others = others ? others : "";
    if (!*directory || asprintf(&path, "%s%s%s", others, *others ? ":" : "", directory) < 0)
        return;
    setenv("LD_LIBRARY_PATH", path, 1);
    free(path);
}

static _Noreturn void become_launcher(const struct job *job, int output)
{
    size_t count = 0;
    while (job->options[count])
        count++;
    char **command = calloc(count + 6, sizeof *command);
    if (!command || !freopen("/dev/null", "r", stdin))
        err(EXIT_FAILURE, "cannot start the ranks");
    memcpy(command + 1, job->options, count * sizeof *command);
    command[count + 1] = "-n";
    command[count + 2] = "2";
    command[count + 3] = (char *)job->installation->probe;
    command[count + 4] = (char *)job->installation->series;

    dup2(output, STDOUT_FILENO);
    if (job->plain)
        dup2(output, STDERR_FILENO);
    else
        shmwin_launch_with(job->installation->plugin_path, job->options);
    relax_launcher();
    offer_library(job->library_dir);
    shmwin_launch(command);
}

static enum verdict read_verdict(FILE *output, bool show)
{
    enum verdict verdict = UNFINISHED;
    char line[1024];
    while (fgets(line, sizeof line, output)) {
        if (strstr(line, SHMWIN_ROW_SERVED))
            verdict = SERVED;
        else if (strstr(line, SHMWIN_ROW_NOT_SERVED))
            verdict = NOT_SERVED;
        else if (show)
            fputs(line, stdout);
    }
    return verdict;
}

static enum verdict probe(const struct job *job)
{
    int ends[2], status;
    fflush(stdout);
    pid_t launcher = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (launcher == 0)
        become_launcher(job, ends[1]);
    FILE *output = launcher > 0 ? fdopen(ends[0], "r") : NULL;
    if (!output)
        err(EXIT_FAILURE, "cannot start the ranks");
    close(ends[1]);
    enum verdict verdict = read_verdict(output, !job->plain);
    fclose(output);
    return waitpid(launcher, &status, 0) == launcher && status == 0 ? verdict : UNFINISHED;
}

static void try_plain_launch(struct job job)
{
    job.plain = true;
    if (probe(&job) == SERVED) {
        shmwin_row("without \"shmwin run\"", "shmwin is used too");
        return;
    }
    shmwin_row("without \"shmwin run\"", "shmwin is NOT used: Open MPI does not search there");
    SHMWIN_REMEDY("start jobs with \"shmwin run\", or eval \"$(shmwin env)\", or export");
    shmwin_row("", "%s=\"%s:SYSTEM_DEFAULT\"", SHMWIN_PATH_VARIABLE, job.installation->plugin_path);
}

static bool try_jobs(const struct job *job)
{
    enum verdict verdict = probe(job);
    if (verdict == SERVED) {
        try_plain_launch(*job);
    } else if (verdict == UNFINISHED) {
        SHMWIN_PROBLEM("the job failed, or did not end within a minute");
        SHMWIN_REMEDY("see the messages above; if the launcher is not that of Open MPI %s,",
                      job->installation->series);
        shmwin_row("", "name the right one in SHMWIN_MPIRUN");
    }
    return verdict == SERVED;
}

static bool is_served(const struct shmwin_installation *installation, char *const options[])
{
    struct shmwin_open_mpi open_mpi;
    struct shmwin_open_mpi_build build = {0};
    if (shmwin_open_mpi_find(&open_mpi))
        shmwin_open_mpi_describe(&open_mpi, &build);
    if (!build.lacks_dlopen)
        return try_jobs(&(struct job){installation, build.library_dir, options, false});
    SHMWIN_PROBLEM("this Open MPI was built with --disable-dlopen, and loads no plug-ins");
    SHMWIN_REMEDY("use one for which ompi_info says \"dl support: yes\"");
    return false;
}

int shmwin_info(char *const options[])
{
    struct shmwin_installation installation;
    if (!shmwin_installation_find(&installation))
        return EXIT_FAILURE;

    puts("Installation");
    shmwin_row("shmwin", SHMWIN_VERSION);
    shmwin_row("built for", "Open MPI " SHMWIN_OMPI_VERSION);
    shmwin_row("plug-ins", "%s", installation.plugin_path);
    shmwin_row("launcher", "%s", shmwin_launcher());

    puts("\nThis machine");
    shmwin_print_machine();

    puts("\nA job of two ranks");
    bool served = is_served(&installation, options);
    puts(served ? "\n" SHMWIN_ROW_SERVED : "\n" SHMWIN_ROW_NOT_SERVED);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
