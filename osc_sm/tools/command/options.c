#include "osc_sm/tools/command/options.h"

#include "osc_sm/tools/command/installation.h"
#include "osc_sm/tools/command/launch.h"
#include "osc_sm/tools/command/preload.h"
#include "osc_sm/tools/command/ucx.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

static void drop(char ***command, int words)
{
    (*command)[words] = (*command)[0];
    *command += words;
}

bool shmwin_take_flag(char ***command, const char *option)
{
    bool is_there = (*command)[1] && strcmp((*command)[1], option) == 0;
    drop(command, is_there);
    return is_there;
}

bool shmwin_take_value(char ***command, const char *option, const char **value)
{
    const char *word = (*command)[1];
    size_t length = strlen(option);
    if (!word || strncmp(word, option, length) != 0 || (word[length] && word[length] != '='))
        return false;
    *value = word[length] ? word + length + 1 : (*command)[2];
    if (!*value || !**value || **value == '-')
        errx(SHMWIN_EXIT_USAGE, "%s needs the name of a file", option);
    drop(command, word[length] ? 1 : 2);
    return true;
}

char **shmwin_prepare_job(char *command[], const char *library)
{
    struct shmwin_installation installation;
    char path[PATH_MAX];
    if (!command[1])
        errx(SHMWIN_EXIT_USAGE, "%s needs a program, as in \"shmwin %s -n 4 ./app\"", command[0],
             command[0]);
    if (!shmwin_installation_find(&installation))
        exit(EXIT_FAILURE);
    shmwin_launch_with(installation.plugin_path, command + 1);
    shmwin_exclude_idle_ucx(installation.series, command + 1);
    if (!library)
        return command;
    if (strcmp(library, "check") == 0) {
        shmwin_installation_library(&installation, "check_system", path);
        command = shmwin_preload(path, command);
    }
    if (strcmp(library, "check") == 0 && strverscmp(installation.series, "6.0") >= 0) {
        shmwin_installation_library(&installation, "check_wide", path);
        command = shmwin_preload(path, command);
    }
    shmwin_installation_library(&installation, library, path);
    return shmwin_preload(path, command);
}
