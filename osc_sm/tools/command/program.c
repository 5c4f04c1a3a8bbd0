#include "osc_sm/tools/command/program.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_program(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

bool shmwin_program_find(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path);
    for (const char *rest = getenv("PATH"); rest;) {
        int length = (int)strcspn(rest, ":");
        snprintf(path, PATH_MAX, "%.*s%s/%s", length, rest, length ? "" : ".", name);
        if (is_program(path))
            return true;
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    return false;
}

// The job's input is not for this program to read.
static _Noreturn void become(char *const command[], int output)
{
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execvp(command[0], command);
    _exit(EXIT_FAILURE);
}

// Closes the descriptor.
static char *read_all(int descriptor)
{
    char *text = NULL;
    size_t room = 0;
    FILE *stream = fdopen(descriptor, "r");
    if (!stream) {
        close(descriptor);
        return NULL;
    }
    if (getdelim(&text, &room, '\0', stream) < 0) {
        free(text);
        text = NULL;
    }
    fclose(stream);
    return text;
}

char *shmwin_program_output(char *const command[])
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    pid_t child = fork();
    if (child == 0)
        become(command, ends[1]);
    close(ends[1]);
    char *text = read_all(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return text;
}
