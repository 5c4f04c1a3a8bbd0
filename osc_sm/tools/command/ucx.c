#include "osc_sm/tools/command/ucx.h"

#include "osc_sm/tools/command/launch.h"
#include "osc_sm/tools/command/program.h"

#include <glob.h>
#include <libgen.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// An argument or setting that selects osc components, tunes UCX, names other nodes, or names a file
// or a running launcher that may do so. A needless match only leaves the job as it was.
#define SETTING "(^|[^[:alnum:]])osc([^_[:alnum:]]|$)|ucx|host|file|^--?(H|am|app|tune|dvm)"
#define BATCH_JOB "^(SLURM|PBS|LSB|FLUX|PE|COBALT|LOADL|ALPS)_"

static bool matches(const char *pattern, const char *text)
{
    regex_t expression;
    if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return true;
    bool found = regexec(&expression, text, 0, NULL, 0) == 0;
    regfree(&expression);
    return found;
}

static bool has_device_for_ucx(void)
{
    glob_t found;
    int status =
        glob("{/sys/class/infiniband/*,/dev/nvidia*,/dev/kfd,/dev/dxg}", GLOB_BRACE, NULL, &found);
    globfree(&found);
    return status != GLOB_NOMATCH;
}

static bool job_has_a_say(char *const arguments[])
{
    for (; *arguments; arguments++)
        if (matches(SETTING, *arguments))
            return true;
    for (char **variable = environ; *variable; variable++)
        if (matches(BATCH_JOB, *variable) ||
            (strstr(*variable, "_MCA_") && !strstr(*variable, "component_path=") &&
             matches(SETTING, *variable)))
            return true;
    return false;
}

// Whether a line of the file that is no comment matches.
static bool file_matches(const char *directory, const char *name, const char *pattern)
{
    char path[2 * PATH_MAX], *line = NULL;
    size_t room = 0;
    bool found = false;
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    while (!found && getline(&line, &room, file) >= 0)
        found = line[strspn(line, " \t")] != '#' && matches(pattern, line);
    free(line);
    fclose(file);
    return found;
}

// Our variable would hide a selection in these files. Asking ompi_info where they are would take
// longer than many jobs lose, so an Open MPI that keeps them outside its prefix is left alone.
static bool files_have_a_say(void)
{
    char launcher[PATH_MAX], resolved[PATH_MAX], etc[2 * PATH_MAX];
    const char *home = getenv("HOME");
    if (!home || getenv("OPAL_PREFIX") || getenv("OPAL_SYSCONFDIR") ||
        !shmwin_program_find(shmwin_launcher(), launcher) || !realpath(launcher, resolved))
        return true;
    const char *bin = dirname(resolved);
    snprintf(etc, sizeof etc, "%s/../etc/openmpi-mca-params.conf", bin);
    return access(etc, R_OK) != 0 || file_matches(bin, "../etc/openmpi-mca-params.conf", SETTING) ||
           file_matches(bin, "../etc/prte-mca-params.conf", SETTING) ||
           file_matches(bin, "../etc/prte-default-hostfile", "[[:alnum:]]") ||
           file_matches(home, ".openmpi/mca-params.conf", SETTING) ||
           file_matches(home, ".prte/mca-params.conf", SETTING);
}

void shmwin_exclude_idle_ucx(const char *series, char *const arguments[])
{
    if (strverscmp(series, "5.0") >= 0 && !has_device_for_ucx() && !files_have_a_say() &&
        !job_has_a_say(arguments))
        setenv("OMPI_MCA_osc", "^ucx", 0);
}
