#include "osc_sm/tools/command/installation.h"

#include "osc_sm/tools/command/open_mpi.h"
#include "osc_sm/tools/command/paths.h"
#include "osc_sm/tools/command/program.h"
#include "shmem/base.h"

#include <err.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Relative paths start at the command's directory.
static const struct layout {
    const char *probe_dir, *plugin_dir;
} layouts[] = {
    {".", "../.."},                                 // a build tree
    {SHMWIN_TO_PROBE_DIR, SHMWIN_TO_COMPONENT_DIR}, // even a moved prefix
    {SHMWIN_PROBE_DIR, SHMWIN_COMPONENT_DIR},       // bindir is a symbolic link
};

// Gives the file's absolute path if it exists.
static bool locate(const char *home, const char *directory, const char *file, char found[PATH_MAX])
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", directory[0] == '/' ? "" : home, directory, file);
    return realpath(path, found);
}

static bool locate_plugin(const char *home, const char *directory, const char *file,
                          char found[PATH_MAX])
{
    char plugin[PATH_MAX];
    bool has_directory = locate(home, directory, ".", found);
    if (!has_directory || !locate(home, directory, file, plugin)) {
        warnx("%s is missing from %s; install shmwin again", file,
              has_directory ? found : directory);
        return false;
    }
    if (strchr(found, ':')) {
        warnx("Open MPI cannot search %s, which has a colon in it; install shmwin elsewhere",
              found);
        return false;
    }
    return true;
}

static bool locate_plugins(const char *home, const char *directory,
                           struct shmwin_installation *installation)
{
    static const char *const files[] = {"mca_osc_shmwin.so", "mca_coll_shmwin.so",
                                        "mca_mpool_shmwin.so"};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(files); i++)
        if (!locate_plugin(home, directory, files[i], installation->plugin_path))
            return false;
    return true;
}

// A bundle has a directory for each series.
static bool choose_plugins(const char *home, struct shmwin_installation *installation)
{
    struct shmwin_open_mpi open_mpi;
    char directory[PATH_MAX];
    if (!shmwin_open_mpi_find(&open_mpi)) {
        if (shmwin_program_find(SHMWIN_MPIRUN, directory))
            warnx("\"%s --version\" names no Open MPI; put Open MPI's mpirun first on PATH",
                  directory);
        else
            warnx("there is no mpirun on PATH; load Open MPI's module or activate its environment");
        return false;
    }
    if (!strstr(SHMWIN_OMPI_VERSION, open_mpi.series)) {
        warnx("%s is that of Open MPI %s, and shmwin is for " SHMWIN_OMPI_VERSION, open_mpi.mpirun,
              open_mpi.series);
        return false;
    }
    memcpy(installation->series, open_mpi.series, sizeof installation->series);
    snprintf(directory, sizeof directory, "../lib/shmwin/openmpi-%s", open_mpi.series);
    return locate_plugins(home, directory, installation);
}

void shmwin_installation_library(const struct shmwin_installation *installation, const char *name,
                                 char found[PATH_MAX])
{
    char file[NAME_MAX];
    snprintf(file, sizeof file, "libshmwin_%s.so", name);
    const char *directories[] = {"../check", "../../windows/bypass", // a build tree
                                 SHMWIN_TO_LIBRARY_DIR, SHMWIN_LIBRARY_DIR};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(directories); i++)
        if (locate(installation->command_dir, directories[i], file, found))
            return;
    errx(EXIT_FAILURE, "%s is missing from %s/%s; install shmwin again", file,
         installation->command_dir, SHMWIN_TO_LIBRARY_DIR);
}

bool shmwin_installation_find(struct shmwin_installation *installation)
{
    char self[PATH_MAX];
    const char *home = realpath("/proc/self/exe", self) ? dirname(self) : SHMWIN_BIN_DIR;
    *installation = (struct shmwin_installation){.series = SHMWIN_OMPI_SERIES};
    snprintf(installation->command_dir, sizeof installation->command_dir, "%s", home);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(layouts); i++)
        if (locate(home, layouts[i].probe_dir, "shmwin-probe", installation->probe))
            return SHMWIN_IS_BUNDLE ? choose_plugins(home, installation)
                                    : locate_plugins(home, layouts[i].plugin_dir, installation);
    warnx("shmwin-probe is missing from %s/%s; install shmwin again", home, SHMWIN_TO_PROBE_DIR);
    return false;
}
