// Windows whose memory is ours: those of MPI_Win_allocate_shared and MPI_Win_allocate.
#pragma once

#include "osc_sm/windows/setup/agreement.h"

// Collective. Finds out how much memory the ranks have together, if the window is large.
void shmwin_survey_budgets(struct shmwin_agreement *agreement);

// Lays the window out, maps the file, file ranges this rank's pages and fills in the peers. Local;
// returns 0 or a negative errno.
int shmwin_allocate(struct shmwin_window *window, struct shmwin_agreement *agreement, int fd);
