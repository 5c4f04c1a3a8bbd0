// Says for whom a rank has been waiting too long, and whether that is a deadlock.
#pragma once

#include "osc_sm/runtime/host/host.h"
#include "shmem/sync/presence.h"

#include <sys/queue.h>

// A circle is a set of ranks that may wait for each other: those of a window, or of a communicator
// whose collectives we serve. A rank shows its wait in all of its circles, so that a deadlock is
// seen even if it runs through several.
struct shmwin_circle {
    const struct shmwin_circle_class *class;
    MPI_Group group;
    int rank, ranks;
    struct shmwin_presence *presences; // one per rank, in shared memory
    LIST_ENTRY(shmwin_circle) link;
};

struct shmwin_circle_class {
    // Whether the wait is one in this circle. The other functions get only those that are.
    bool (*has)(const struct shmwin_circle *circle, const struct shmwin_cause *cause);
    bool (*awaits)(const struct shmwin_circle *circle, const struct shmwin_cause *cause, int rank);
    // Prints one line: the call, `waited` (as in "has waited 9 s for rank 1"), what for, and `end`.
    void (*complain)(const struct shmwin_circle *circle, const struct shmwin_cause *cause,
                     const char *waited, const char *end);
    // Whether the wait is to be abandoned. May be NULL.
    bool (*is_cut_off)(struct shmwin_circle *circle);
};

void shmwin_stuck_start(void);

void shmwin_circle_add(struct shmwin_circle *circle);
void shmwin_circle_remove(struct shmwin_circle *circle);
