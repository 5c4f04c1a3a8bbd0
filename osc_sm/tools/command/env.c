#include "osc_sm/tools/command/env.h"

#include "osc_sm/tools/command/launch.h"
#include "shmem/base.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The command's directory goes last on PATH, where it cannot hide the user's mpirun.
struct shmwin_shell {
    const char *name;
    const char *heading, *set_search_path, *append_to_path, *line_end;
    const char *quote;       // surrounds a value
    const char *special;     // these get a backslash, outside the quotes
    const char *not_in_path; // these cannot be put on PATH
};

static const struct shmwin_shell syntaxes[] = {
    {
        .name = "sh",
        .heading = "",
        .set_search_path = "export " SHMWIN_PATH_VARIABLE "=",
        .append_to_path = "export PATH=\"$PATH\":",
        .line_end = ";\n",
        .quote = "'",
        .special = "'",
        .not_in_path = ":",
    },
    {
        .name = "csh",
        .heading = "",
        .set_search_path = "setenv " SHMWIN_PATH_VARIABLE " ",
        .append_to_path = "setenv PATH ${PATH:q}:",
        .line_end = ";\n",
        .quote = "'",
        .special = "'!\\",
        .not_in_path = ":",
    },
    {
        .name = "module",
        .heading =
            "#%Module\nmodule-whatis \"shmwin " SHMWIN_VERSION ", a plug-in for Open MPI\"\n",
        .set_search_path = "setenv " SHMWIN_PATH_VARIABLE " ",
        .append_to_path = "append-path PATH ",
        .line_end = "\n",
        .quote = "",
        .special = " \t\"$;[\\]{}",
        .not_in_path = ":\"\\", // Lmod would take the last two for Lua
    },
};

const struct shmwin_shell *shmwin_shell_named(const char *name)
{
    for (size_t i = 0; i < SHMWIN_COUNT_OF(syntaxes); i++)
        if (strcmp(name, syntaxes[i].name) == 0)
            return &syntaxes[i];
    return NULL;
}

static void print_line(const struct shmwin_shell *syntax, const char *start, const char *value)
{
    printf("%s%s", start, syntax->quote);
    for (; *value; value++)
        if (strchr(syntax->special, *value))
            printf("%s\\%c%s", syntax->quote, *value, syntax->quote);
        else
            putchar(*value);
    printf("%s%s", syntax->quote, syntax->line_end);
}

int shmwin_env(const struct shmwin_shell *syntax, const struct shmwin_installation *installation)
{
    char *path = shmwin_search_path(installation->plugin_path, (char *[]){NULL});
    if (strchr(path, '\n') || strchr(installation->command_dir, '\n'))
        errx(EXIT_FAILURE, "a directory in %s has a line break in its name; rename it", path);
    fputs(syntax->heading, stdout);
    print_line(syntax, syntax->set_search_path, path);
    free(path);

    const char *obstacle = strpbrk(installation->command_dir, syntax->not_in_path);
    if (obstacle)
        warnx("%s stays off PATH because of the %c in it", installation->command_dir, *obstacle);
    else
        print_line(syntax, syntax->append_to_path, installation->command_dir);
    if (fflush(stdout) != 0)
        err(EXIT_FAILURE, "cannot write");
    return EXIT_SUCCESS;
}
