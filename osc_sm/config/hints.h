// The info keys of a window: read at creation, reported by MPI_Win_get_info.
#ifndef SHMWIN_HINTS_H
#define SHMWIN_HINTS_H

#include "osc_sm/config/value.h"
#include "osc_sm/host/host.h"

#include <stdint.h>

enum shmwin_hint {
    // The user's promises, which need nothing of us and may change.
    SHMWIN_HINT_NO_LOCKS,
    SHMWIN_HINT_ORDERING,
    SHMWIN_HINT_ACCUMULATE_OPS,
    SHMWIN_HINT_SAME_SIZE,
    SHMWIN_HINT_SAME_DISP_UNIT,
    // Fixed at creation.
    SHMWIN_HINT_CHECK,
    SHMWIN_HINT_NONCONTIG,
    SHMWIN_HINT_ALIGNMENT, // its exponent
    SHMWIN_HINT_ZERO_SIZE_BASE,
    SHMWIN_HINT_PLACEMENT,
    SHMWIN_HINT_HUGE_PAGES,
    SHMWIN_HINT_REMAP,
    SHMWIN_HINT_DEFER,
    // Facts, which the user cannot give.
    SHMWIN_HINT_ROUTE,
    SHMWIN_HINT_VERSION,
    SHMWIN_HINTS
};

// Values as value.h defines them.
struct shmwin_hints {
    uint8_t of[SHMWIN_HINTS];
};

// From osc_init and osc_finalize.
void shmwin_hints_start(void);
void shmwin_hints_stop(void);

// A key that is missing, or bad, has the value of its setting.
struct shmwin_hints shmwin_hints_read(opal_info_t *info, int flavor);

// Changes `own` so that all ranks get one layout. Call it for every rank's hints, in rank order.
void shmwin_hints_reconcile(struct shmwin_hints *own, const struct shmwin_hints *other, int rank);

// Only after all were read, and `w_osc_module` is set. A key that the host has no memory for is
// left out.
void shmwin_hints_publish(ompi_win_t *win);

#endif
