// Loads and stores just outside a window that shmwin has allocated: in the rest of a page, or in
// the spare page on either side. The caller has the checker's mutex.
#pragma once

#include "osc_sm/tools/check/accesses/watched.h"

// For a strip of this process's addresses.
void shmwin_bounds_check(struct shmwin_strip strip, const struct shmwin_access *access);

// For a window whose ranks have all done with it. Those bytes began as zeros, so this finds the
// stores that were not seen.
void shmwin_bounds_inspect(const struct shmwin_watched *watched);
