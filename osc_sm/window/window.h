// What one rank knows of one window.
#ifndef SHMWIN_WINDOW_H
#define SHMWIN_WINDOW_H

#include "osc_sm/config/hints.h"
#include "osc_sm/host/host.h"
#include "osc_sm/layers/tally.h"
#include "shmem/atomic/stripes.h"
#include "shmem/memory/placement.h"
#include "shmem/queue/queue.h"
#include "shmem/share/regions.h"
#include "shmem/sync/barrier.h"
#include "shmem/sync/lock.h"
#include "shmem/sync/signal.h"

// A peer's `access`: 0, an enum shmwin_hold, or one of these.
enum { SHMWIN_ACCESS_UNCHECKED = SHMWIN_HOLD_WRITE + 1, SHMWIN_ACCESS_STARTED };

// The access epoch of the whole window. From SHMWIN_EPOCH_FENCE on, every rank may be accessed.
enum shmwin_epoch {
    SHMWIN_EPOCH_NONE,
    SHMWIN_EPOCH_AFTER_FENCE, // the first operation makes it a fence epoch
    SHMWIN_EPOCH_START,
    SHMWIN_EPOCH_LOCKS,
    SHMWIN_EPOCH_LOCKING_ALL,
    SHMWIN_EPOCH_FENCE,
    SHMWIN_EPOCH_LOCK_ALL,
};

// All that a small operation reads of its target. Offsets are bytes from the target's base.
struct shmwin_peer {
    alignas(SHMWIN_LINE) ptrdiff_t disp_unit;
    ptrdiff_t first; // the `reach` bytes from this offset on are mapped here
    size_t reach;
    uintptr_t address, key; // that offset 0 has here and for the stripes, mapped or not
    size_t bytes;
    struct shmwin_window *window;
    bool has_base; // MPI_Win_shared_query gives `address`, not NULL
    _Atomic uint8_t access;
    bool locked; // or about to be
    bool post_parity;
};

// A peer of a created or dynamic window.
struct shmwin_exposure {
    struct shmwin_queue queue;
    struct shmwin_region region; // of a dynamic window: the last one that was found
    struct shmwin_view view;
    const struct shmwin_region_table *table;
    uint64_t table_version; // under which `region` was found
};

// A group of post or start, in the window's ranks. It is kept, since programs repeat their groups.
struct shmwin_party {
    ompi_group_t *group;
    int count;
    int *ranks;
};

struct shmwin_window {
    ompi_osc_base_module_t module; // first, so that the host's pointer is ours

    // Epochs belong to the process. They change under `mutex`, which nobody holds while waiting.
    _Atomic uint8_t epoch;
    bool has_queues;
    _Atomic uint8_t polls;      // count down to the next progress
    uint8_t lone_polls;         // the same, where there is only one thread
    _Atomic unsigned flushable; // `ranks` while a flush has nothing to check or wait for, else 0
    unsigned plain_ranks; // `ranks` if only one thread uses the window and it has no queues, else 0
    int rank, ranks;
    struct shmwin_stripes stripes;
    struct shmwin_locks locks;
    // What is held is noted apart from `epoch`, since a program may make epochs overlap.
    int locks_held;
    uint8_t all_access; // as a peer's `access`
    bool started, exposed;
    pthread_mutex_t mutex;
    struct shmwin_party origins, targets;
    struct shmwin_signals signals;
    struct shmwin_barrier barrier;

    ompi_win_t *win;
    int fortran_index; // while the host must not know it
    struct shmwin_hints hints;
    struct shmwin_segment *segment;
    bool contiguous;
    struct shmwin_page_plan pages;
    _Atomic uint32_t *warned;          // shared: the rules that some rank has warned of
    struct shmwin_tally *tallies;      // one per rank, or NULL unless they are to be reported
    struct shmwin_exposure *exposures; // one per rank, or NULL if the memory is ours
    struct shmwin_place exported;      // of a created window
    struct shmwin_regions *regions;    // of a dynamic window
    struct shmwin_view_keeper views;   // of its peers' regions

    struct shmwin_peer peers[];
};

SHMWIN_INLINE struct shmwin_window *shmwin_window_of(const ompi_win_t *win)
{
    return (struct shmwin_window *)win->w_osc_module;
}

// The small paths find their peer with this. Left to itself, GCC works its address out anew for
// each field, in registers that it must first save.
SHMWIN_INLINE struct shmwin_peer *shmwin_peer_of(struct shmwin_window *window, int rank)
{
    struct shmwin_peer *peer = &window->peers[(unsigned)rank];
    __asm__("" : "+r"(peer));
    return peer;
}

SHMWIN_INLINE int shmwin_rank_of(const struct shmwin_peer *peer)
{
    return (int)(peer - peer->window->peers);
}

// Stores the peer's base as MPI does, through a pointer of no particular type.
SHMWIN_INLINE void shmwin_tell_base(const struct shmwin_peer *peer, void *baseptr)
{
    memcpy(baseptr, &(void *){peer->has_base ? (void *)peer->address : NULL}, sizeof(void *));
}

SHMWIN_INLINE bool shmwin_window_checks(const struct shmwin_window *window)
{
    return window->hints.of[SHMWIN_HINT_CHECK];
}

SHMWIN_INLINE void shmwin_window_count(const struct shmwin_window *window,
                                       enum shmwin_counter counter, uint64_t amount)
{
    if (SHMWIN_UNLIKELY(window->tallies))
        shmwin_tally_add(&window->tallies[window->rank], counter, amount);
}

// A window with no memory yet; NULL if there is none for it.
struct shmwin_window *shmwin_window_new(ompi_win_t *win, struct shmwin_hints hints);

// Local. It takes a window in any state of creation, and NULL.
void shmwin_window_delete(struct shmwin_window *window);

// The shared state of synchronisation, atomics and counters, for a window of `data_bytes` in all.
size_t shmwin_window_control_bytes(int ranks, size_t data_bytes);

// Makes the file long enough and maps it as the window's segment, unless that is a spare. Returns 0
// or a negative errno.
int shmwin_window_map(struct shmwin_window *window, int fd, uint64_t id, size_t bytes,
                      size_t alignment);

// That state is at the start of the window's segment. Returns 0 or a negative errno.
int shmwin_window_attach_control(struct shmwin_window *window, size_t data_bytes,
                                 const struct shmwin_locality *localities);

#endif
