// The ranks of a communicator while they create a window, and what each of them brings.
#pragma once

#include "osc_sm/runtime/agreement/agreement.h"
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

    // In a second round, for a large allocated window.
    size_t huge_allowance;
    enum shmwin_page_reason huge_offer; // of rank 0's file

    // Of created and dynamic windows.
    uintptr_t base, stripes;
    size_t max_regions;
    struct shmwin_file_range file_range;
    struct shmwin_handle endpoint;
};

enum { SHMWIN_FEW_RANKS = 16 };

struct shmwin_roster {
    struct shmwin_agreement agreement;
    int rank, ranks;
    struct shmwin_member *members;
    struct shmwin_locality *localities;
    struct shmwin_piece *pieces;

    struct {
        struct shmwin_member members[SHMWIN_FEW_RANKS];
        struct shmwin_locality localities[SHMWIN_FEW_RANKS];
        struct shmwin_piece pieces[SHMWIN_FEW_RANKS];
    } few;
};

// Collective. False, on all ranks, if any has no memory for the lists. Close it in any case.
bool shmwin_roster_open(struct shmwin_roster *roster, MPI_Comm comm);
void shmwin_roster_close(struct shmwin_roster *roster);

// Collective. Fills in `members`.
void shmwin_roster_share(struct shmwin_roster *roster, const struct shmwin_member *own);
