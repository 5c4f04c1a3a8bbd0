// The ranks of a communicator while they create a window: what each brings, and how they agree.
//
// Collectives on the user's communicator are safe here, and only here, since creation is itself
// one. A rank that fails notes it and keeps coming to them, so that nobody hangs.
#pragma once

#include "osc_sm/windows/window/window.h"

// What one rank tells all others of itself.
struct shmwin_member {
    size_t bytes;
    ptrdiff_t disp_unit;
    bool is_ready, is_on_device;
    struct shmwin_locality locality;
    struct shmwin_binding binding;
    struct shmwin_hints hints;
    struct shmwin_handle file; // rank 0's, for the window's segment
    uint64_t spare;            // the id of a segment that may serve instead, or 0
    uint64_t fd_passing;       // where to send files, for a rank that cannot open them

    // In a second round, for a large allocated window.
    struct shmwin_budget budget;
    size_t huge_allowance;
    enum shmwin_page_reason huge_offer; // of rank 0's file

    // Of created and dynamic windows.
    uintptr_t base, stripes;
    size_t max_regions;
    struct shmwin_file_range file_range;
    struct shmwin_handle endpoint;
};

// From good to bad.
enum shmwin_verdict {
    SHMWIN_READY,
    SHMWIN_NEEDS_FD_PASSING, // a peer's file cannot be opened through /proc
    SHMWIN_NOT_FOR_US,       // another component may do better
    SHMWIN_NO_RESOURCE,
    SHMWIN_BAD_DISP_UNIT,
    SHMWIN_CUT_OFF, // the communicator is revoked, or a rank has died
};

enum { SHMWIN_FEW_RANKS = 16 };

struct shmwin_agreement {
    MPI_Comm comm;
    int rank, ranks;
    struct shmwin_member *members;
    struct shmwin_locality *localities;
    struct shmwin_piece *pieces;

    enum shmwin_verdict verdict; // this rank's own, until the ranks have agreed on the worst
    const char *reason;          // after agreeing, only one rank has it
    int failure;                 // the error of a collective; none is tried after that

    struct {
        struct shmwin_member members[SHMWIN_FEW_RANKS];
        struct shmwin_locality localities[SHMWIN_FEW_RANKS];
        struct shmwin_piece pieces[SHMWIN_FEW_RANKS];
    } few;
};

// Collective. False, on all ranks, if any has no memory for the list of members. Close it in any
// case.
bool shmwin_agreement_open(struct shmwin_agreement *agreement, MPI_Comm comm);
void shmwin_agreement_close(struct shmwin_agreement *agreement);

// These note a setback of this rank, unless it has had a worse one. `error` is a negative errno, or
// 0 for none; the result says whether all is still well.
void shmwin_agreement_object(struct shmwin_agreement *agreement, enum shmwin_verdict verdict,
                             const char *reason);
bool shmwin_agreement_note(struct shmwin_agreement *agreement, int error);

// Collective.
void shmwin_agreement_share(struct shmwin_agreement *agreement, const struct shmwin_member *own);
int shmwin_agreement_most(struct shmwin_agreement *agreement, int own);
enum shmwin_verdict shmwin_agreement_agree(struct shmwin_agreement *agreement);
