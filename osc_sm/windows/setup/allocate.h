// Windows whose memory is ours: those of MPI_Win_allocate_shared and MPI_Win_allocate. The
// functions are local, and take a roster whose members have been shared.
#pragma once

#include "osc_sm/windows/setup/roster.h"

// A window of one rank has no file: its memory is private, as it is in Open MPI's own component.
static inline bool shmwin_is_private(const struct shmwin_window *window)
{
    return window->hot.ranks == 1 && shmwin_flavor_allocates(window->flavor);
}

// The end and the alignment of the window's whole file.
struct shmwin_stretch shmwin_file_needed(struct shmwin_window *window,
                                         struct shmwin_roster *roster);

// Whether the ranks must tell each other how much memory they have.
bool shmwin_is_large(const struct shmwin_roster *roster);

// Says in `own` what this rank can give to a large window. Returns whether huge pages are wanted.
bool shmwin_offer_memory(struct shmwin_window *window, struct shmwin_roster *roster,
                         struct shmwin_member *own);

// Lays the window out, gets its memory, places this rank's pages and fills in the targets. Returns
// 0 or a negative errno.
int shmwin_allocate(struct shmwin_window *window, struct shmwin_roster *roster, int fd);
