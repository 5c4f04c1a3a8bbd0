// This rank's journal. The functions are thread-safe.
#pragma once

#include "osc_sm/runtime/host/window.h"
#include "osc_sm/tools/journal/format.h"

// NULL unless the job is being profiled or checked.
extern struct shmwin_journal *shmwin_journal;

void shmwin_journal_start(void);
void shmwin_journal_stop(void);

// A sparse file that all ranks of this job and node map. NULL, after a message, on failure.
void *shmwin_journal_share(const char *name, size_t bytes);
