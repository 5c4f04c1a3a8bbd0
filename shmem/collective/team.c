#include "shmem/collective/team.h"

#include "shmem/sync/fence.h"

#include <errno.h>
#include <stdlib.h>

// The barrier and the presences come first, so that a team that only meets touches few pages.
static size_t count_head_bytes(int ranks)
{
    return shmwin_round_up(shmwin_barrier_bytes(ranks) +
                               (size_t)ranks * sizeof(struct shmwin_presence),
                           alignof(struct shmwin_reader));
}

size_t shmwin_team_bytes(int ranks)
{
    return count_head_bytes(ranks) +
           (size_t)ranks * (sizeof(struct shmwin_reader) + sizeof(struct shmwin_mailbox));
}

static int list_readers(struct shmwin_team *team)
{
    team->readers = malloc((size_t)team->ranks * sizeof *team->readers);
    if (!team->readers)
        return -ENOMEM;
    for (int rank = 0; rank < team->ranks; rank++)
        if (rank != team->rank && (shmwin_neighbours_include(&team->by_topology, rank) ||
                                   shmwin_neighbours_include(&team->by_rank, rank)))
            team->readers[team->reader_count++] = rank;
    return 0;
}

int shmwin_team_init(struct shmwin_team *team, void *shared,
                     const struct shmwin_locality *localities, int ranks, int rank)
{
    struct shmwin_reader *progress = (void *)((char *)shared + count_head_bytes(ranks));
    struct shmwin_mailbox *mailboxes = (void *)&progress[ranks];
    *team = (struct shmwin_team){
        .rank = rank,
        .ranks = ranks,
        .mailboxes = mailboxes,
        .own = &mailboxes[rank],
        .progress = progress,
        .dissenter = SHMWIN_NO_RANK,
        .room = {SHMWIN_SLOTS, SHMWIN_BUFFER_BYTES},
        .presences = (void *)((char *)shared + shmwin_barrier_bytes(ranks)),
    };
    if (shmwin_barrier_init(&team->barrier, shared, localities, ranks, rank) ||
        shmwin_neighbours_find(&team->by_topology, localities, ranks, rank) ||
        shmwin_neighbours_find(&team->by_rank, NULL, ranks, rank))
        return -ENOMEM;
    return list_readers(team);
}

void shmwin_team_free(struct shmwin_team *team)
{
    free(team->readers);
    shmwin_neighbours_free(&team->by_rank);
    shmwin_neighbours_free(&team->by_topology);
}

bool shmwin_team_meet(struct shmwin_team *team)
{
    shmwin_presence_count_fence(&team->presences[team->rank]);
    bool has_passed = shmwin_barrier_pass(&team->barrier);
    shmwin_fence_after_update(); // of the barrier's counter; pairs with the same fence of the peers
    return has_passed;
}
