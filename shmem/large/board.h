// Where a window's ranks ask each other for help with large transfers. Zeroed state is valid.
//
// An origin cuts a transfer into units and posts it as its task. It takes pieces from the front,
// and ranks that wait in MPI take them from the back. Only who holds a piece reads the task's
// description, and the origin waits for the pieces that were taken, so the description never
// changes under a reader. A helper that fails has changed nothing that matters: it marks the units,
// and the origin does them.
#pragma once

#include "shmem/large/piece.h"
#include "shmem/queue/vm.h"
#include "shmem/share/file_range.h"

#include <sys/queue.h>

enum {
    SHMWIN_UNIT_BYTES = 16 << 10,
    SHMWIN_TASK_UNITS = 1024,
    SHMWIN_TASK_STEPS = 4, // enough for a subarray of four dimensions
    SHMWIN_ANY_HELPER = -1,
};

enum shmwin_help { SHMWIN_HELP_NEVER, SHMWIN_HELP_IF_IT_PAYS, SHMWIN_HELP_FORCED };

// A buffer at its owner's addresses, with a copy of its plan. Helpers map it if it has a file
// range.
struct shmwin_side {
    struct shmwin_file_range file_range;
    uintptr_t address;
    size_t items, length, levels; // the plan's length is 0 for a run
    ptrdiff_t extent;
    struct shmwin_step steps[SHMWIN_TASK_STEPS];
};

struct shmwin_task {
    alignas(SHMWIN_LINE) _Atomic uint64_t untaken; // the first unit, and << 32 the end
    // Advice, from which a helper chooses its piece. These are relaxed, and may be stale.
    _Atomic uint32_t serial;
    _Atomic uint32_t unit_ns; // that the origin needs
    _Atomic uint8_t size_class;
    atomic_bool needs_kernel, is_forced;
    _Atomic uint64_t sends_until; // advice to other origins: till when this one will be no help

    alignas(SHMWIN_LINE) _Atomic uint32_t returned; // units, done or failed
    atomic_bool has_failures;

    alignas(SHMWIN_LINE) uint8_t action, op, type, way;
    bool may_use_kernel;
    int32_t helper; // the only rank that reaches the far side, or SHMWIN_ANY_HELPER
    size_t offset, end, unit_bytes, all_bytes;
    uintptr_t key; // of the far side's address, for the stripes
    struct shmwin_identity origin;
    struct shmwin_side near, far;
    _Atomic uint64_t failed[SHMWIN_TASK_UNITS / 64];
};

// The rank + 1 of the last origin that wants help; 0 if none. A call that is overwritten is lost.
struct shmwin_call_for_help {
    alignas(SHMWIN_LINE) _Atomic uint32_t origin;
};

// One rank's view.
struct shmwin_board {
    struct shmwin_call_for_help *calls; // to each rank, and then to all
    struct shmwin_task *tasks;          // of each rank
    int rank, ranks;
    enum shmwin_help help;
    bool may_use_kernel;
    struct shmwin_stripes *stripes;
    uint64_t identity;

    atomic_flag has_task; // of some thread

    // The helper's.
    bool is_watched;
    TAILQ_ENTRY(shmwin_board) link;
    struct shmwin_process *origins; // by rank; NULL until one is needed
    struct shmwin_view_keeper views;
};

static inline size_t shmwin_board_bytes(int ranks)
{
    return (size_t)(ranks + 1) * sizeof(struct shmwin_call_for_help) +
           (size_t)ranks * sizeof(struct shmwin_task);
}

// `id` is random, and the same on all ranks. Help is off until `help` is set.
static inline void shmwin_board_init(struct shmwin_board *board, void *shared, int ranks, int rank,
                                     uint64_t id, struct shmwin_stripes *stripes)
{
    struct shmwin_call_for_help *calls = shared;
    *board = (struct shmwin_board){.calls = calls,
                                   .tasks = (struct shmwin_task *)(calls + ranks + 1),
                                   .rank = rank,
                                   .ranks = ranks,
                                   .stripes = stripes,
                                   .identity = id + (uint64_t)rank};
}

static inline uint32_t shmwin_units_in(uint64_t untaken)
{
    return (uint32_t)(untaken >> 32) - (uint32_t)untaken;
}

static inline struct shmwin_slice shmwin_task_piece(const struct shmwin_task *task, uint32_t first,
                                                    uint32_t units)
{
    size_t offset = task->offset + first * task->unit_bytes;
    return (struct shmwin_slice){offset, shmwin_min(units * task->unit_bytes, task->end - offset)};
}
