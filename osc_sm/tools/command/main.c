// The shmwin command. It does not link MPI, so it can still explain a broken installation.
#include "osc_sm/tools/command/check.h"
#include "osc_sm/tools/command/env.h"
#include "osc_sm/tools/command/info.h"
#include "osc_sm/tools/command/installation.h"
#include "osc_sm/tools/command/launch.h"
#include "osc_sm/tools/command/options.h"
#include "osc_sm/tools/command/paths.h"
#include "osc_sm/tools/command/profile.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: shmwin run [--bypass] [MPIRUN OPTION...] PROGRAM [ARGUMENT...]\n"
    "       shmwin profile [--output FILE] [--trace FILE] [MPIRUN OPTION...] PROGRAM...\n"
    "       shmwin check [--strict] [--suppress FILE] [MPIRUN OPTION...] PROGRAM [ARGUMENT...]\n"
    "       shmwin check --cflags [COMPILER] | --libs\n"
    "       shmwin info [MPIRUN OPTION...]\n"
    "       shmwin env [sh | csh | module]\n"
    "       shmwin --help | --version\n"
    "\n"
    "shmwin is an Open MPI plug-in for fast one-sided communication within a node.\n"
    "\n"
    "  run      start mpirun so that the job finds shmwin, wherever it is installed;\n"
    "           --bypass takes small calls past Open MPI's bindings\n"
    "  profile  run a job, and say where its one-sided calls take their time and why\n"
    "  check    run a job, and report its races; the exit status is 66 if it has any.\n"
    "           Built with --cflags and --libs, all its loads and stores are checked\n"
    "  info     open a window of each kind on two ranks, say who served it and what this\n"
    "           machine offers; the exit status is 1 if shmwin would not be used\n"
    "  env      print the settings with which plain mpirun and srun find shmwin, as in\n"
    "           eval \"$(shmwin env)\", or print them as a module file\n"
    "\n"
    "SHMWIN_MPIRUN names another launcher than " SHMWIN_MPIRUN ".\n"
    "\"shmwin run -n 1 ompi_info --param osc shmwin --level 9\" lists the settings.\n";

static bool is_help(const char *word)
{
    return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

static int print(const char *text)
{
    if (fputs(text, stdout) < 0 || fflush(stdout) != 0)
        err(EXIT_FAILURE, "cannot write");
    return EXIT_SUCCESS;
}

// `command[0]` is "run".
static int run(char *command[])
{
    bool bypasses = shmwin_take_flag(&command, "--bypass");
    shmwin_launch(shmwin_prepare_job(command, bypasses ? "bypass" : NULL));
}

static int env(char *arguments[])
{
    struct shmwin_installation installation;
    const struct shmwin_shell *syntax = shmwin_shell_named(arguments[0] ? arguments[0] : "sh");
    if (!syntax || (arguments[0] && arguments[1]))
        errx(SHMWIN_EXIT_USAGE, "env takes one of sh, csh and module, not \"%s\"",
             arguments[syntax ? 1 : 0]);
    if (!shmwin_installation_find(&installation))
        return EXIT_FAILURE;
    return shmwin_env(syntax, &installation);
}

int main(int argc, char *argv[])
{
    if (argc < 2) {
        fputs(usage, stderr);
        return SHMWIN_EXIT_USAGE;
    }
    if (is_help(argv[1]) || is_help(argv[2]))
        return print(usage);
    if (strcmp(argv[1], "--version") == 0)
        return print("shmwin " SHMWIN_VERSION " for Open MPI " SHMWIN_OMPI_VERSION "\n");
    if (strcmp(argv[1], "run") == 0)
        return run(argv + 1);
    if (strcmp(argv[1], "profile") == 0)
        return shmwin_profile(argv + 1);
    if (strcmp(argv[1], "check") == 0)
        return shmwin_check(argv + 1);
    if (strcmp(argv[1], "info") == 0)
        return shmwin_info(argv + 2);
    if (strcmp(argv[1], "env") == 0)
        return env(argv + 2);
    errx(SHMWIN_EXIT_USAGE, "there is no command \"%s\"; see \"shmwin --help\"", argv[1]);
}
