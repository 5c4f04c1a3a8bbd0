// The info keys of a window: read at creation, reported by MPI_Win_get_info.
#pragma once

#include "osc_sm/runtime/config/value.h"
#include "osc_sm/runtime/host/info.h"

enum shmwin_hint {
    SHMWIN_HINT_NO_LOCKS,
    SHMWIN_HINT_ORDERING,
    SHMWIN_HINT_ACCUMULATE_OPS,
    SHMWIN_HINT_SAME_SIZE,
    SHMWIN_HINT_SAME_DISP_UNIT,
    SHMWIN_HINT_CHECK,
    SHMWIN_HINT_NONCONTIG,
    SHMWIN_HINT_ALIGNMENT, // as a logarithm to base 2
    SHMWIN_HINT_ZERO_SIZE_BASE,
    SHMWIN_HINT_PLACEMENT,
    SHMWIN_HINT_HUGE_PAGES,
    SHMWIN_HINT_REMAP,
    SHMWIN_HINT_DEFER,
    SHMWIN_HINT_COLLECTIVES,
    SHMWIN_HINT_HELP,
    SHMWIN_HINT_SPAN_NODES,
    SHMWIN_HINT_ROUTE,
    SHMWIN_HINT_VERSION,
    SHMWIN_HINTS
};

// Values as value.h defines them.
struct shmwin_hints {
    uint8_t of[SHMWIN_HINTS];
};

// A key that is missing, or bad, has the value of its setting.
struct shmwin_hints shmwin_hints_read(shmwin_info *info, int flavor);

// The value of one key, without a warning; -1 if it is missing or bad.
long shmwin_hint_given(shmwin_info *info, enum shmwin_hint hint);

// Whether mpi_assert_memory_alloc_kinds promises that no buffer is on a GPU.
bool shmwin_hints_exclude_devices(shmwin_info *info);

// Changes `own` so that all ranks get one layout. Call it for every rank's hints, in rank order.
void shmwin_hints_reconcile(struct shmwin_hints *own, const struct shmwin_hints *other, int rank);

bool shmwin_hints_give_same_layout(const struct shmwin_hints *a, const struct shmwin_hints *b);

// For MPI_Win_set_info, as shmwin_hint_answer.
const char *shmwin_hints_answer(struct shmwin_hints *hints, const char *name, const char *offered,
                                bool *accepted);

// Makes MPI_Win_get_info report the hints. Call it only after all keys were read and the window has
// its module. A key that the host has no memory for is left out.
void shmwin_hints_publish(const struct shmwin_hints *hints, MPI_Win win, int flavor);
