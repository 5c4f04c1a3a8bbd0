// A bound on the waits that the host's own collectives might not have made.
//
// A rank may be late because it waits, elsewhere, for the very rank that waits for it here. So such
// a wait gives up after a while, and the call is left to the host. The rank then makes no such wait
// for 16 times as long, so a program that needs this in every call loses little time.
#pragma once

#include "shmem/sync/wait.h"

struct shmwin_patience {
    uint64_t ns; // for a short call; each SHMWIN_BYTES_PER_PATIENCE of a long one add as much
    uint64_t returns_at;
};

enum { SHMWIN_BYTES_PER_PATIENCE = 8 << 20 };

// The caller fills in all but `began`.
struct shmwin_patient_waiter {
    struct shmwin_waiter waiter;
    struct shmwin_patience *patience;
    size_t bytes; // of the whole call
    uint64_t began;
};

bool shmwin_patience_is_spent(const struct shmwin_patience *patience);

// As shmwin_wait. Returns false when it is time to give up.
bool shmwin_wait_patiently(struct shmwin_patient_waiter *patient, struct shmwin_bell *bell);
