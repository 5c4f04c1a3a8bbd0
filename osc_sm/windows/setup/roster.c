#include "osc_sm/windows/setup/roster.h"

#include <errno.h>
#include <stdlib.h>

bool shmwin_roster_open(struct shmwin_roster *roster, MPI_Comm comm)
{
    roster->agreement = shmwin_agreement_begin(comm);
    roster->rank = roster->agreement.rank;
    roster->ranks = roster->agreement.ranks;
    // A few ranks need no memory, and so no round to agree that they have it.
    if (roster->ranks <= SHMWIN_FEW_RANKS) {
        roster->members = roster->few.members;
        roster->localities = roster->few.localities;
        roster->pieces = roster->few.pieces;
        return true;
    }
    size_t ranks = (size_t)roster->ranks;
    roster->members = calloc(ranks, sizeof *roster->members);
    roster->localities = calloc(ranks, sizeof *roster->localities);
    roster->pieces = calloc(ranks, sizeof *roster->pieces);
    if (!roster->members || !roster->localities || !roster->pieces)
        shmwin_agreement_note(&roster->agreement, -ENOMEM);
    return shmwin_agreement_agree(&roster->agreement) == SHMWIN_READY;
}

void shmwin_roster_close(struct shmwin_roster *roster)
{
    if (roster->ranks <= SHMWIN_FEW_RANKS)
        return;
    free(roster->members);
    free(roster->localities);
    free(roster->pieces);
}

void shmwin_roster_share(struct shmwin_roster *roster, const struct shmwin_member *own)
{
    shmwin_agreement_share(&roster->agreement, own, roster->members, sizeof *own);
}
