// The ranks that run collectives together: their shared state, and one rank's view of it.
//
// Each rank has a mailbox that only it writes and only its neighbours read. round.h has the
// protocol. Zeroed state is valid, and a page of it takes memory only once it is used.
#pragma once

#include "shmem/collective/neighbours.h"
#include "shmem/collective/stores.h"
#include "shmem/sync/barrier.h"
#include "shmem/sync/presence.h"

enum {
    SHMWIN_SLOT_BYTES = SHMWIN_LINE - 2 * sizeof(uint64_t),
    SHMWIN_SLOTS = 1024,
    SHMWIN_PIECE_BYTES = 32 << 10, // the longest message; long collectives take several
    SHMWIN_BUFFER_BYTES = 8 * SHMWIN_PIECE_BYTES,
};

// Announces the message of one round, and holds it if it is short.
struct shmwin_round_slot {
    alignas(SHMWIN_LINE) char data[SHMWIN_SLOT_BYTES];
    uint64_t call_bytes; // the length of the whole collective, as its writer has it
    _Atomic uint64_t round;
};

// A point in the team's sequence of rounds. Both numbers only grow.
struct shmwin_mark {
    uint64_t rounds;
    uint64_t bytes; // the buffer space that those rounds have used in all
};

// CPUs fetch cache lines in pairs, so the line that changes in every round has a pair of its own.
struct shmwin_mailbox {
    alignas(2 * SHMWIN_LINE) _Atomic uint64_t rounds_read; // the mark up to which its owner has
    _Atomic uint64_t bytes_read;                           // read all that it needs of others
    alignas(2 * SHMWIN_LINE) struct shmwin_bell bell;      // for those who wait for its owner
    alignas(2 * SHMWIN_LINE) struct shmwin_round_slot slots[SHMWIN_SLOTS];
    char buffer[SHMWIN_BUFFER_BYTES];
};

struct shmwin_team {
    int rank, ranks;
    bool is_abandoned; // a wait was abandoned: results are undefined, and nothing more is posted
    struct shmwin_mailbox *mailboxes, *own;
    struct shmwin_mark begun; // the same on all ranks between two collectives
    struct shmwin_mark room;  // up to which this rank knows that it may post
    struct shmwin_stores stores;
    uint64_t call_bytes; // the length of the current collective
    // A neighbour that gave a collective another length. That abandons the team.
    struct shmwin_dissent {
        int rank;
        uint64_t bytes; // 0 if there was none
    } dissent;

    struct shmwin_barrier barrier;
    struct shmwin_presence *presences; // one per rank

    struct shmwin_neighbours by_topology;
    struct shmwin_neighbours by_rank; // the same in every run, wherever the ranks are bound
    int reader_count, *readers;       // the neighbours of both kinds
};

size_t shmwin_team_bytes(int ranks);

// For at least two ranks, which all give the same `localities`. `shared` is aligned to a page.
// Returns 0 or -ENOMEM; free the team in any case.
int shmwin_team_init(struct shmwin_team *team, void *shared,
                     const struct shmwin_locality *localities, int ranks, int rank);
void shmwin_team_free(struct shmwin_team *team);

// A barrier that is also a full memory fence.
void shmwin_team_meet(struct shmwin_team *team);
