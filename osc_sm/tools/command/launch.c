#include "osc_sm/tools/command/launch.h"

#include "osc_sm/tools/command/paths.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 }; // as in the shell

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

const char *shmwin_launcher(void)
{
    return variable_or("SHMWIN_MPIRUN", SHMWIN_MPIRUN);
}

static const char *users_path(char *const arguments[])
{
    for (; arguments[0] && arguments[1] && arguments[2]; arguments++)
        if (arguments[0][0] == '-' && strstr(arguments[0], "mca") &&
            strcmp(arguments[1], "mca_base_component_path") == 0)
            return arguments[2];
    return variable_or(SHMWIN_PATH_VARIABLE, variable_or("OMPI_MCA_mca_base_component_path",
                                                         "SYSTEM_DEFAULT:USER_DEFAULT"));
}

char *shmwin_search_path(const char *plugin_path, char *const arguments[])
{
    char *path;
    const char *others = users_path(arguments);
    size_t length = strlen(plugin_path);
    if (strncmp(others, plugin_path, length) == 0 && others[length] == ':')
        others += length + 1; // "shmwin env" put it there
    if (asprintf(&path, "%s:%s", plugin_path, others) < 0)
        err(EXIT_FAILURE, "cannot set " SHMWIN_PATH_VARIABLE);
    return path;
}

void shmwin_launch_with(const char *plugin_path, char *const arguments[])
{
    char *path = shmwin_search_path(plugin_path, arguments);
    if (setenv(SHMWIN_PATH_VARIABLE, path, 1) != 0)
        err(EXIT_FAILURE, "cannot set " SHMWIN_PATH_VARIABLE);
    free(path);
}

void shmwin_launch(char *command[])
{
    command[0] = (char *)shmwin_launcher();
    execvp(command[0], command);
    int error = errno;
    warnx("cannot start %s: %s; set SHMWIN_MPIRUN to Open MPI's mpirun", command[0],
          strerror(error));
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}
