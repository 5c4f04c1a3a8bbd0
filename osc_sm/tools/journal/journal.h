// This rank's journal. The functions are thread-safe.
#pragma once

#include "osc_sm/runtime/host/window.h"
#include "osc_sm/tools/journal/format.h"

// NULL unless the job is being profiled or checked, and there was room for the file.
extern struct shmwin_journal *shmwin_journal;

void shmwin_journal_start(void);
void shmwin_journal_stop(void);

// Zeroed memory that all ranks of this job and node share under this name. Only the pages that are
// touched take room. NULL, after a message, on failure.
void *shmwin_journal_share(const char *name, size_t bytes);
