// How the ranks of a communicator set something up together, so that all succeed or all fail.
//
// This uses collectives on the program's communicator, which is safe only inside a call that is
// collective itself. A rank that fails notes it and still takes part in them, so that nobody hangs.
#pragma once

#include "osc_sm/runtime/host/host.h"

// From good to bad.
enum shmwin_verdict {
    SHMWIN_READY,
    SHMWIN_NEEDS_FD_PASSING, // a peer's file cannot be opened through /proc
    SHMWIN_NOT_FOR_US,       // another component may do better
    SHMWIN_NO_RESOURCE,
    SHMWIN_BAD_ARGUMENT,
    SHMWIN_CUT_OFF, // the communicator is revoked, or a rank has died
};

struct shmwin_agreement {
    MPI_Comm comm;
    int rank, ranks;
    enum shmwin_verdict verdict; // this rank's own, until the ranks have agreed on the worst
    const char *reason;          // after agreeing, only the rank that is to print it has it
    int failure;                 // the error of a collective; none is tried after that
};

struct shmwin_agreement shmwin_agreement_begin(MPI_Comm comm);

// These record a failure on this rank, unless it has had a worse one. `error` is a negative errno,
// or 0 for none; the result says whether all is still well.
void shmwin_agreement_object(struct shmwin_agreement *agreement, enum shmwin_verdict verdict,
                             const char *reason);
bool shmwin_agreement_note(struct shmwin_agreement *agreement, int error);

// The rest is collective. This gives `all` the `bytes` of every rank.
void shmwin_agreement_share(struct shmwin_agreement *agreement, const void *own, void *all,
                            int bytes);

// Gives every rank the `bytes` of rank 0.
void shmwin_agreement_announce(struct shmwin_agreement *agreement, void *data, int bytes);

// Return the largest of the ranks' numbers, and the worst of their verdicts.
int shmwin_agreement_most(struct shmwin_agreement *agreement, int own);
enum shmwin_verdict shmwin_agreement_agree(struct shmwin_agreement *agreement);
