// The counters behind osc_shmwin_report and the MPI_T performance variables.
#pragma once

#include "shmem/base.h"

#include <stdatomic.h>

enum shmwin_counter {
    SHMWIN_PUTS,
    SHMWIN_GETS,
    SHMWIN_ACCUMULATES,
    SHMWIN_BYTES,
    SHMWIN_QUEUED_CALLS,
    SHMWIN_WAIT_NS,
    SHMWIN_HUGE_BYTES,
    SHMWIN_COUNTERS
};

// One rank's counts for one window. They lie in the window's shared state, so that rank 0 can add
// them up without a message, even in MPI_Finalize.
struct shmwin_tally {
    alignas(SHMWIN_LINE) _Atomic unsigned long long of[SHMWIN_COUNTERS];
};

_Static_assert(sizeof(struct shmwin_tally) == SHMWIN_LINE, "its room in the control block");

// Adds to the tally, and to the process's performance variable.
void shmwin_tally_add(struct shmwin_tally *tally, enum shmwin_counter counter, uint64_t amount);

bool shmwin_tally_declare(void);
