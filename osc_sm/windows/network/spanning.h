// A window that spans nodes is a wrapper around two others on the same memory. The inner one, of
// the component that Open MPI would have chosen, has all ranks, and does all locking and all
// atomics. The local one is ours, has the ranks of this node, and is in one lock-free epoch for
// life: it takes the puts and gets among them, once guard.h has made sure that the inner epoch is
// really open.
#pragma once

#include "osc_sm/windows/window/window.h"

enum { SHMWIN_FAR = UINT16_MAX };

// This rank's access to a rank of its node.
enum shmwin_near_access {
    SHMWIN_NEAR_CLOSED,  // no epoch is open, except perhaps that of a fence
    SHMWIN_NEAR_FRESH,   // MPI_Win_lock has returned, and no operation has followed
    SHMWIN_NEAR_LOCKING, // the inner lock may not be held yet
    SHMWIN_NEAR_STARTED, // the post may not have come yet
    SHMWIN_NEAR_OPEN,
};

struct shmwin_neighbour {
    int rank; // in the whole window
    _Atomic uint8_t access;
};

// Whether the inner window has anything to flush. Only one thread at a time has the second bit.
enum { SHMWIN_UNFLUSHED = 1, SHMWIN_FLUSHING = 2 };

struct shmwin_far_or_near {
    uint16_t near; // its rank in the local window, or SHMWIN_FAR
    _Atomic uint8_t traffic;
};

// A thread that uses an epoch has synchronised with the one that opened it.
struct shmwin_spanning {
    shmwin_module module; // first, so that the host's pointer is ours
    MPI_Win inner;
    struct shmwin_window *local;
    struct shmwin_hints hints;
    int ranks;
    int fortran_handle; // kept here after a failed free (see host/window.h)
    _Atomic int locks;  // how many are held; MPI_Win_lock_all counts as one
    atomic_bool is_in_fence, has_all_locks;
    atomic_bool is_queried;  // the program may load and store on its neighbours
    _Atomic uint8_t traffic; // to any rank
    pthread_mutex_t posts_mutex;
    struct shmwin_neighbour *neighbours;
    struct shmwin_far_or_near members[];
};

SHMWIN_INLINE struct shmwin_spanning *shmwin_spanning_of(MPI_Win win)
{
    return (struct shmwin_spanning *)(void *)shmwin_host_module_of(win);
}

// Call it after the inner window's operation, so that a flush which finds no mark has missed no
// earlier operation.
SHMWIN_INLINE void shmwin_mark_unflushed(struct shmwin_spanning *spanning, int rank)
{
    _Atomic uint8_t *marks[] = {&spanning->members[rank].traffic, &spanning->traffic};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(marks); i++)
        if (!(*marks[i] & SHMWIN_UNFLUSHED))
            *marks[i] |= SHMWIN_UNFLUSHED;
}

// The functions of the two windows. They return their errors, which the host raises on the wrapper.
#define SHMWIN_INNER(spanning, slot) shmwin_host_module_of((spanning)->inner)->SHMWIN_SLOT(slot)
#define SHMWIN_LOCAL(spanning, slot) (spanning)->local->module.SHMWIN_SLOT(slot)
