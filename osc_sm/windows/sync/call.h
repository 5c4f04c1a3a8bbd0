// One synchronisation call, as data.
#pragma once

#include "osc_sm/windows/window/window.h"

// The first ones can wait for another rank; from SHMWIN_SYNC_COMPLETE on, only for a queue; and
// from SHMWIN_SYNC_POST on, never.
enum shmwin_sync_kind {
    SHMWIN_SYNC_FENCE,
    SHMWIN_SYNC_START,
    SHMWIN_SYNC_WAIT,
    SHMWIN_SYNC_LOCK,
    SHMWIN_SYNC_LOCK_ALL,
    SHMWIN_SYNC_COMPLETE,
    SHMWIN_SYNC_UNLOCK,
    SHMWIN_SYNC_UNLOCK_ALL,
    SHMWIN_SYNC_FLUSH,
    SHMWIN_SYNC_FLUSH_ALL,
    SHMWIN_SYNC_FLUSH_LOCAL,
    SHMWIN_SYNC_FLUSH_LOCAL_ALL,
    SHMWIN_SYNC_POST,
    SHMWIN_SYNC_TEST,
    SHMWIN_SYNC_MEMORY,
};

struct shmwin_sync {
    enum shmwin_sync_kind kind;
    struct shmwin_window *window;
    int rank, lock_type, asserts;
    MPI_Group group;
    int *flag;
};
