// How each rank gets hold of rank 0's file for the window, and of its peers' endpoints if they have
// any: through /proc, or else over sockets.
#pragma once

#include "osc_sm/windows/setup/roster.h"

// Local. Tells whether this rank has everything. `fd` is the window's file, or negative; NULL if
// the window needs none.
bool shmwin_share_files_by_proc(const struct shmwin_roster *roster, int *fd);

// Collective, for when any rank `lacks` something. Failures are noted, but not agreed on.
void shmwin_share_files_by_fd_passing(struct shmwin_roster *roster, bool lacks, int *fd);
