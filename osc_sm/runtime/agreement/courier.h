// Passes descriptors over Unix sockets to the ranks that cannot open a peer's file through /proc.
// Failures are noted in the agreement.
#pragma once

#include "osc_sm/runtime/agreement/agreement.h"

struct shmwin_courier {
    struct shmwin_agreement *agreement;
    int listener;        // negative on a rank that receives nothing
    uint64_t *addresses; // of each rank's listener, or 0
};

// Collective. It withdraws the verdict SHMWIN_NEEDS_FD_PASSING. Close the courier in any case.
struct shmwin_courier shmwin_courier_open(struct shmwin_agreement *agreement, bool receives);
void shmwin_courier_close(struct shmwin_courier *courier);

// Collective. Returns a copy of the sender's `fd` on every other rank that receives. Returns a
// negative number on the rest, and after a failure.
int shmwin_courier_pass(struct shmwin_courier *courier, int sender, int fd);
