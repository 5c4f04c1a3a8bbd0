#include "osc_sm/tools/command/open_mpi.h"

#include "osc_sm/tools/command/launch.h"
#include "osc_sm/tools/command/paths.h"
#include "osc_sm/tools/command/program.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// When it is called as mpiexec, the launcher of 4.1 says "OpenRTE" instead of "Open MPI".
static bool read_series(const char *answer, struct shmwin_open_mpi *open_mpi)
{
    char major[4], minor[4];
    const char *name = strstr(answer, "(Open MPI) ");
    name = name ? name : strstr(answer, "(OpenRTE) ");
    if (!name || sscanf(name, "%*[^)]) %3[0-9].%3[0-9]", major, minor) != 2)
        return false;
    snprintf(open_mpi->series, sizeof open_mpi->series, "%s.%s", major, minor);
    return true;
}

static bool ask_launcher(const char *name, struct shmwin_open_mpi *open_mpi)
{
    if (!shmwin_program_find(name, open_mpi->mpirun))
        return false;
    char *answer = shmwin_program_output((char *[]){open_mpi->mpirun, "--version", NULL});
    bool is_open_mpi = answer && read_series(answer, open_mpi);
    free(answer);
    return is_open_mpi;
}

bool shmwin_open_mpi_find(struct shmwin_open_mpi *open_mpi)
{
    return ask_launcher(shmwin_launcher(), open_mpi) || ask_launcher(SHMWIN_MPIRUN, open_mpi);
}

void shmwin_open_mpi_describe(const struct shmwin_open_mpi *open_mpi,
                              struct shmwin_open_mpi_build *build)
{
    static const char key[] = "path:libdir:";
    char mpirun[PATH_MAX], info_tool[PATH_MAX + sizeof "/ompi_info"];
    if (!realpath(open_mpi->mpirun, mpirun))
        return;
    snprintf(info_tool, sizeof info_tool, "%s/ompi_info", dirname(mpirun));
    char *answer = shmwin_program_output(
        (char *[]){info_tool, "--parsable", "--config", "--path", "libdir", NULL});
    if (!answer)
        return;
    const char *line = strstr(answer, key);
    if (line)
        snprintf(build->library_dir, sizeof build->library_dir, "%.*s",
                 (int)strcspn(line + strlen(key), "\n"), line + strlen(key));
    build->lacks_dlopen = strstr(answer, "option:dlopen:no") != NULL;
    free(answer);
}
