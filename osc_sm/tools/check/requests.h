// The program's requests whose start or end gives order. These take the checker's mutex themselves.
#pragma once

#include "osc_sm/runtime/host/host.h"

enum shmwin_request_kind {
    SHMWIN_SENDS,
    SHMWIN_SENDS_SYNCHRONOUSLY,
    SHMWIN_RECEIVES,
    SHMWIN_ASSUMES
};

struct shmwin_envelope {
    enum shmwin_request_kind kind;
    MPI_Comm comm;
    int peer, tag;
    uintptr_t buffer;
    size_t bytes; // 0 unless the buffer is a run
    uint32_t site;
};

#define SHMWIN_UNKNOWN_ENVELOPE \
    ((struct shmwin_envelope){.kind = SHMWIN_ASSUMES, .comm = MPI_COMM_NULL, .peer = -1})

// The job's rank of a peer, or -1.
int shmwin_peer_in_job(MPI_Comm comm, int peer);

// Before a call that blocks, and after it. `takes` is false for a probe.
void shmwin_envelope_begin(struct shmwin_envelope envelope);
void shmwin_envelope_end(struct shmwin_envelope envelope, const MPI_Status *status, bool takes);

// After a call that has made a request, which has begun unless it is persistent.
void shmwin_request_note(MPI_Request request, struct shmwin_envelope envelope, bool is_persistent);

void shmwin_request_start(MPI_Request request);
void shmwin_request_end(MPI_Request request, const MPI_Status *status);

// Its end will not be seen, or it may have none.
void shmwin_request_give_up(MPI_Request request, bool stays);
