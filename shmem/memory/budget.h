// How much memory this process may use, on this node and in its cgroups.
#pragma once

#include "shmem/base.h"

// Smaller windows are created without a look at the budget.
#define SHMWIN_BUDGET_THRESHOLD ((size_t)1 << 20)

struct shmwin_budget {
    size_t total;         // the most that could ever be resident; SIZE_MAX if unknown
    size_t available;     // what could be committed now; 0 if unknown
    size_t machine_total; // the same as `total`, without cgroups
};

// Reads the present state from /proc and /sys/fs/cgroup.
struct shmwin_budget shmwin_budget(void);

// The same, but up to a tenth of a second old: a reading costs as much as creating a window.
struct shmwin_budget shmwin_recent_budget(void);

// Whether vm.overcommit_memory is 2. Touching a page of a shared file beyond the commit limit then
// raises SIGBUS.
bool shmwin_overcommit_is_strict(void);
