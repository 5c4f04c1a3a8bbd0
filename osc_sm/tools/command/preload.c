#include "osc_sm/tools/command/preload.h"

#include "osc_sm/tools/command/launch.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Adds to a list that is separated by colons, and to any "-x NAME=..." that would replace it.
static void extend(const char *name, const char *item, int length, char *command[])
{
    const char *others = getenv(name);
    char *list;
    if (asprintf(&list, "%s%s%.*s", others ? others : "", others && *others ? ":" : "", length,
                 item) < 0 ||
        setenv(name, list, 1) != 0)
        err(EXIT_FAILURE, "cannot set %s", name);
    free(list);
    for (char **word = command + 1; word[0] && word[1]; word++)
        if (!strcmp(word[0], "-x") && !strncmp(word[1], name, strlen(name)) &&
            word[1][strlen(name)] == '=' &&
            asprintf(&word[1], "%s:%.*s", word[1], length, item) < 0)
            err(EXIT_FAILURE, "cannot set %s", name);
}

// mpirun hands other nodes only the variables that it is told of; srun hands them all.
static char **forward(const char *name, char *command[])
{
    if (!strcmp(basename(shmwin_launcher()), "srun") || getenv("OMPI_MCA_mca_base_env_list"))
        return command;
    size_t count = 0;
    while (command[count])
        count++;
    static char **longer; // the last one stays, for the launch
    char **shorter = longer;
    longer = calloc(count + 3, sizeof *longer);
    if (!longer)
        err(EXIT_FAILURE, "cannot start the job");
    memcpy(longer, (const char *[]){command[0], "-x", name}, 3 * sizeof *longer);
    memcpy(longer + 3, command + 1, count * sizeof *longer);
    free(shorter);
    return longer;
}

char **shmwin_preload(const char *library, char *command[])
{
    if (strchr(library, ' ')) { // the loader splits LD_PRELOAD there too
        const char *file = basename(library);
        extend("LD_LIBRARY_PATH", library, (int)(file - 1 - library), command);
        command = forward("LD_LIBRARY_PATH", command);
        library = file;
    }
    extend("LD_PRELOAD", library, (int)strlen(library), command);
    return forward("LD_PRELOAD", command);
}
