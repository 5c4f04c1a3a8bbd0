// Where the origin of a large transfer asks its target for help. Zeroed state is valid.
//
// Each rank has one task, which one origin at a time fills in. The origin cuts its transfer into
// units and takes pieces from the front. The target, if it waits in MPI, takes pieces from the back
// and returns the units that it could not do. It reads the description only while it holds a piece,
// and the origin leaves only when no piece is held, so the description never changes under it.
#pragma once

#include "shmem/large/piece.h"
#include "shmem/queue/vm.h"
#include "shmem/share/file_range.h"

#include <sys/queue.h>

enum {
    SHMWIN_UNIT_BYTES = 16 << 10,
    SHMWIN_TASK_UNITS = 1024,
    SHMWIN_TASK_STEPS = 4, // enough for a subarray of four dimensions
};

enum shmwin_help { SHMWIN_HELP_NEVER, SHMWIN_HELP_IF_IT_PAYS, SHMWIN_HELP_FORCED };

// How fast the helper is compared with the origin.
enum shmwin_pace {
    SHMWIN_PACE_EVEN,
    SHMWIN_PACE_SLOW,   // it needs process_vm_*, and the origin does not
    SHMWIN_PACE_FORCED, // for tests: it helps whatever that costs
};

// A slow helper takes one part in SHMWIN_SLOWNESS of what is left, so the origin need not wait for
// it unless process_vm_* is that many times slower than a copy. Its last piece must still be worth
// a system call.
enum { SHMWIN_SLOWNESS = 8, SHMWIN_SLOW_UNITS = 4 * SHMWIN_SLOWNESS };

// A buffer at its owner's addresses, with a copy of its plan. The helper maps it if it has a file
// range.
struct shmwin_side {
    struct shmwin_file_range file_range;
    uintptr_t address;
    size_t items, length, levels; // the plan's length is 0 for a run
    ptrdiff_t extent;
    struct shmwin_step steps[SHMWIN_TASK_STEPS];
};

// The state by which origin and helper divide the work. It is one word, so that a compare-and-swap
// can change it.
struct shmwin_units {
    alignas(uint64_t) uint16_t first;
    uint16_t end;  // the units from `first` to here are untaken
    uint16_t kept; // those below this are for the origin alone
    uint8_t pace;
    bool is_held; // the helper is at work on a piece
};

struct shmwin_task {
    // Set by an origin, and cleared by the target when it next makes progress. While it stays set,
    // the target is outside MPI, and origins do not ask for its help.
    alignas(SHMWIN_LINE) atomic_bool is_called;
    alignas(SHMWIN_LINE) _Atomic struct shmwin_units units;
    alignas(SHMWIN_LINE) atomic_bool has_origin;
    struct shmwin_slice touched_near, touched_far; // by the last origins, in the window's file

    alignas(SHMWIN_LINE) uint8_t action, op, type;
    bool streams, may_use_process_vm;
    int32_t origin_rank;
    size_t offset, end, unit_bytes, all_bytes;
    uintptr_t key; // of the far side's address, for the stripes
    struct shmwin_identity origin;
    struct shmwin_side near, far;
};

// One rank's view.
struct shmwin_board {
    struct shmwin_task *tasks; // by target
    int rank, ranks;
    enum shmwin_help help;
    bool may_use_process_vm;
    struct shmwin_stripes *stripes;
    uint64_t identity;

    // No help is asked for before this time, because helpers have kept this rank waiting.
    _Atomic uint64_t shuns_help_until;

    // These are used only when this rank helps.
    bool is_watched, has_answered;
    TAILQ_ENTRY(shmwin_board) link;
    struct shmwin_process *origins; // by rank; NULL until one is needed
    struct shmwin_view_keeper views;
};

static inline size_t shmwin_board_bytes(int ranks)
{
    return (size_t)ranks * sizeof(struct shmwin_task);
}

// `id` is random, and the same on all ranks. Help is off until `help` is set.
static inline void shmwin_board_init(struct shmwin_board *board, void *shared, int ranks, int rank,
                                     uint64_t id, struct shmwin_stripes *stripes)
{
    *board = (struct shmwin_board){.tasks = shared,
                                   .rank = rank,
                                   .ranks = ranks,
                                   .stripes = stripes,
                                   .identity = id + (uint64_t)rank};
}

static inline struct shmwin_slice shmwin_task_piece(const struct shmwin_task *task, size_t first,
                                                    size_t units)
{
    size_t offset = task->offset + first * task->unit_bytes;
    return (struct shmwin_slice){offset, shmwin_min(units * task->unit_bytes, task->end - offset)};
}
