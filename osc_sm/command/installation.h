// Where the other parts of this copy of shmwin are, in a build tree or under any prefix.
#ifndef SHMWIN_COMMAND_INSTALLATION_H
#define SHMWIN_COMMAND_INSTALLATION_H

#include <limits.h>
#include <stdbool.h>

struct shmwin_installation {
    char plugin_path[2 * PATH_MAX]; // directories, separated by colons
    char probe[PATH_MAX];
};

// Says on stderr what is missing if it fails.
bool shmwin_installation_find(struct shmwin_installation *installation);

#endif
