// The program's messages and requests, whose start or end gives order or touches a buffer. These
// take the checker's mutex themselves.
#pragma once

#include "osc_sm/tools/check/calls/footprint.h"

enum shmwin_request_kind {
    SHMWIN_SENDS,
    SHMWIN_SENDS_SYNCHRONOUSLY,
    SHMWIN_RECEIVES,
    SHMWIN_FILLS,  // a buffer, and gives no order
    SHMWIN_JOINS,  // a nonblocking collective
    SHMWIN_ASSUMES // an order that we do not know
};

// Whoever is given an envelope last drops its footprint.
struct shmwin_envelope {
    enum shmwin_request_kind kind;
    MPI_Comm comm;
    int peer, tag;
    struct shmwin_footprint buffer;
};

struct shmwin_envelope shmwin_envelope_of(enum shmwin_request_kind kind, const void *buffer,
                                          MPI_Count count, MPI_Datatype type, int peer, int tag,
                                          MPI_Comm comm);

// For a call that has no one peer.
static inline struct shmwin_envelope shmwin_blank_envelope(enum shmwin_request_kind kind)
{
    return (struct shmwin_envelope){.kind = kind, .comm = MPI_COMM_NULL, .peer = MPI_ANY_SOURCE};
}

// Before the call.
void shmwin_envelope_begin(const struct shmwin_envelope *envelope);

// After a call that blocks. Only a receive needs a status.
void shmwin_envelope_end(struct shmwin_envelope *envelope, const MPI_Status *status, int error);

// After a probe that has found a message, and may have taken it.
void shmwin_message_found(MPI_Comm comm, const MPI_Status *status, bool takes);

// After a call that makes a request, which has begun unless it is persistent.
void shmwin_request_note(const MPI_Request *request, struct shmwin_envelope *envelope,
                         bool is_persistent, int error);

void shmwin_request_start(MPI_Request request);
void shmwin_request_end(MPI_Request request, const MPI_Status *status);

// Its end will not be seen, or it may have none.
void shmwin_request_give_up(MPI_Request request, bool stays);
