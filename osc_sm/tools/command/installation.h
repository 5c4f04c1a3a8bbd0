// Where the other parts of this copy of shmwin are, in a build tree, under any prefix or in a
// bundle.
#pragma once

#include <limits.h>
#include <stdbool.h>

struct shmwin_installation {
    char plugin_path[PATH_MAX]; // their directory
    char probe[PATH_MAX];
    char command_dir[PATH_MAX];
    char series[16]; // of the Open MPI that these plug-ins are for
};

// Says on stderr what is missing if it fails.
bool shmwin_installation_find(struct shmwin_installation *installation);

// The path of libshmwin_NAME.so. Exits if it is missing.
void shmwin_installation_library(const struct shmwin_installation *installation, const char *name,
                                 char found[PATH_MAX]);
