// The helper's side of board.h. All is thread-safe.
#pragma once

#include "shmem/large/board.h"

// Between these two, the process helps on this board. The second may come without the first.
void shmwin_help_watch(struct shmwin_board *board);
void shmwin_help_unwatch(struct shmwin_board *board);

// For the host's progress engine: does one piece at most. Returns 1 if an origin has asked for
// help, so that the caller keeps polling.
int shmwin_help_poll(void);

// Between these two, no helper of this process touches its memory.
void shmwin_help_suspend(void);
void shmwin_help_resume(void);
