// What one rank knows of one window.
#pragma once

#include "osc_sm/runtime/config/hints.h"
#include "osc_sm/runtime/stuck/stuck.h"
#include "osc_sm/windows/window/hot.h"
#include "shmem/large/board.h"
#include "shmem/memory/private.h"
#include "shmem/queue/queue.h"
#include "shmem/share/regions.h"
#include "shmem/sync/barrier.h"
#include "shmem/sync/presence.h"
#include "shmem/sync/signal.h"

// One rank's memory.
struct shmwin_part {
    size_t bytes;
    struct shmwin_span valid; // the offsets that an operation may touch
};

// The way to one rank's memory, if that is the program's own.
struct shmwin_exposure {
    struct shmwin_queue queue;
    struct shmwin_region region; // of a dynamic window: the last one that was found
    struct shmwin_view view;
    const struct shmwin_region_table *table;
    uint64_t table_version; // under which `region` was found
};

// A group of post or start, in the window's ranks. It is kept, since programs repeat their groups.
struct shmwin_party {
    MPI_Group group;
    int count;
    int *ranks;
};

struct shmwin_operation;

struct shmwin_window {
    shmwin_module module; // first, so that the host's pointer is ours
    MPI_Win win;
    MPI_Win
        whole; // the program's: `win`, unless this is one node's part of a window that spans nodes
    int flavor, rank;
    int fortran_handle; // kept here after a failed free (see host/window.h)
    struct shmwin_hints hints;
    bool may_meet_devices; // whether buffers and attached memory may be on a GPU

    const struct shmwin_route *route; // completes the operations to all targets at once
    int (*operate)(struct shmwin_operation *operation); // through the layers, if there are any
    MPI_Request (*make_request)(void);                  // for an operation that is complete
    struct shmwin_layer *layers;                        // the top one

    // Epochs belong to the process. They change under `mutex`, which nobody holds while waiting.
    pthread_mutex_t mutex;
    bool started, posted;
    uint64_t freeing_since_ns; // 0 until the program frees it
    int ranks_let_go;          // the targets with `let_go`
    struct shmwin_party post_group, start_group;

    // The control block, at the start of the segment.
    struct shmwin_segment *segment;
    uint64_t forks_before; // how often the process had forked before it mapped the segment
    struct shmwin_signals signals;
    struct shmwin_barrier barrier;
    struct shmwin_board board;
    struct shmwin_presence *presences; // one per rank
    _Atomic uint32_t *warned;          // the rules that some rank has warned of
    char *tallies;                     // a cache line for each rank, for osc_shmwin_report

    // At the end of the segment, what the layers share among the ranks; NULL if it has no bytes.
    char *layer_memory;
    size_t layer_memory_bytes;

    struct shmwin_circle circle;

    struct shmwin_part *parts; // one per rank

    // Of a window whose memory is ours.
    bool contiguous;
    struct shmwin_page_plan pages;
    size_t huge_bytes; // of this rank's piece, that are or will be in huge pages
    size_t huge_debt;  // its share of this process's allowance of huge pages
    struct shmwin_private_block private_block; // the data, if there is only one rank

    // Of a window on the program's memory.
    struct shmwin_exposure *exposures; // one per rank
    struct shmwin_file_range exported; // of a created window
    struct shmwin_regions *regions;    // of a dynamic window
    struct shmwin_view_keeper views;   // of its peers' regions

    struct shmwin_hot hot;
    struct shmwin_target targets[];
};

SHMWIN_INLINE struct shmwin_window *shmwin_window_of(MPI_Win win)
{
    return (struct shmwin_window *)(void *)shmwin_host_module_of(win);
}

SHMWIN_INLINE struct shmwin_window *shmwin_window_around(struct shmwin_hot *hot)
{
    return (struct shmwin_window *)(void *)((char *)hot - offsetof(struct shmwin_window, hot));
}

SHMWIN_INLINE bool shmwin_window_checks(const struct shmwin_window *window)
{
    return window->hints.of[SHMWIN_HINT_CHECK];
}

SHMWIN_INLINE bool shmwin_flavor_allocates(int flavor)
{
    return flavor == MPI_WIN_FLAVOR_SHARED || flavor == MPI_WIN_FLAVOR_ALLOCATE;
}

const char *shmwin_flavor_call(int flavor);

// Set while this thread creates the windows inside one that spans nodes.
extern _Thread_local enum shmwin_nesting {
    SHMWIN_FOR_PROGRAM,
    SHMWIN_FOR_NODE,
    SHMWIN_FOR_NETWORK
} shmwin_creating;

// A window with no segment yet; NULL if there is no memory for it.
struct shmwin_window *shmwin_window_new(const struct shmwin_request *request, int rank, int ranks);
void shmwin_window_delete(struct shmwin_window *window);
