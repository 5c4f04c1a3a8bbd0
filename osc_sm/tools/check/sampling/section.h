// Brackets all that the checker does for an MPI call.
#pragma once

// Takes the checker's mutex, and checks the thread's loads and stores so far.
void shmwin_check_enter(void);

// The same for MPI_Win_sync, which may be part of a loop that polls.
void shmwin_check_enter_sync(void);

void shmwin_check_leave(void);
