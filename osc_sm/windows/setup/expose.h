// Windows on the user's memory: those of MPI_Win_create and MPI_Win_create_dynamic. The functions
// are local, and return 0 or a negative errno.
#pragma once

#include "osc_sm/windows/setup/roster.h"

// Makes the memory reachable, and says how in `member`.
int shmwin_expose(struct shmwin_window *window, struct shmwin_member *member);

// Maps the control file, and finds the way to each peer.
int shmwin_meet_peers(struct shmwin_window *window, struct shmwin_roster *roster, int fd);

// Undoes as much of both as was done.
void shmwin_withdraw(struct shmwin_window *window);
