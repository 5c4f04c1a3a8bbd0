// How a preloaded library that intercepts MPI's calls connects to the plug-in. The library knows
// nothing of MPI. Each of its functions is a jump: to the next definition at first, and to an entry
// in the osc plug-in once that has offered one. So it serves every series of Open MPI, and does
// nothing in a process that has not loaded the same version of shmwin.
#pragma once

#include "shmem/base.h"

typedef void shmwin_any_function(void);

// What the plug-in offers. The arrays are in the order of the library's list of calls.
struct shmwin_link {
    const char *version;
    size_t calls;
    const void *in_host; // any address in the MPI library
    bool sees_all;       // the entries pass every call on, so they may stand before another tool's
    shmwin_any_function *const *entries; // NULL for a call that this Open MPI lacks
    shmwin_any_function **next; // the library stores each PMPI_ function here before it is needed
};

// Each library exports one. NULL ends the link. False if the versions differ.
typedef bool shmwin_connector(const struct shmwin_link *link);

// Finds the connector of this name, if its library is loaded, and calls it.
bool shmwin_link_connect(const char *connector, const struct shmwin_link *link);
