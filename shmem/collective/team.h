// The ranks that run barriers, reductions and allgathers together: their shared state, and one
// rank's view of it. Each rank has a mailbox that only its neighbours read; round.h has the
// protocol.
#pragma once

#include "shmem/collective/mailbox.h"
#include "shmem/collective/neighbours.h"
#include "shmem/collective/stores.h"
#include "shmem/sync/barrier.h"
#include "shmem/sync/presence.h"

// CPUs fetch cache lines in pairs, so the line that changes in every round has a pair of its own.
struct shmwin_reader {
    alignas(2 * SHMWIN_LINE) struct shmwin_bookmark bookmark; // holds for all mailboxes
};

struct shmwin_team {
    int rank, ranks;
    bool is_abandoned; // it runs no more reductions or allgathers
    struct shmwin_mailbox *mailboxes, *own;
    struct shmwin_reader *progress; // one per rank
    struct shmwin_mark begun;       // the same on all ranks between two collectives
    struct shmwin_mark room;        // up to which this rank knows that it may post
    struct shmwin_stores stores;
    uint64_t call;     // a digest of the current collective
    uint64_t declined; // how many this rank has left to the host
    int dissenter;     // a neighbour that was found in another call, or SHMWIN_NO_RANK

    struct shmwin_barrier barrier;
    struct shmwin_presence *presences; // one per rank

    struct shmwin_neighbours by_topology;
    struct shmwin_neighbours by_rank; // the same in every run, wherever the ranks are bound
    int reader_count, *readers;       // the neighbours of both kinds
};

size_t shmwin_team_bytes(int ranks);

// For at least two ranks, which all give the same `localities`. `shared` is zeroed and aligned to a
// page. Returns 0 or -ENOMEM; free the team in any case.
int shmwin_team_init(struct shmwin_team *team, void *shared,
                     const struct shmwin_locality *localities, int ranks, int rank);
void shmwin_team_free(struct shmwin_team *team);

// A barrier that is also a full memory fence. Returns false if its wait was abandoned.
bool shmwin_team_meet(struct shmwin_team *team);

// For an allreduce or allgather that this rank leaves to the host. Any rank that has begun that
// call abandons the team.
SHMWIN_INLINE void shmwin_team_decline(struct shmwin_team *team)
{
    if (!team->is_abandoned)
        shmwin_mailbox_decline(team->own, ++team->declined);
}
