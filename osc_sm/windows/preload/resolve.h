// Where a jump of a preloaded library leads.
#pragma once

#include "osc_sm/windows/preload/link.h"

// For the function `pmpi_name`, or the same without its P. `link` may be NULL.
shmwin_any_function *shmwin_resolve(const char *pmpi_name, bool is_pmpi, size_t call,
                                    const struct shmwin_link *link, const void *caller);
