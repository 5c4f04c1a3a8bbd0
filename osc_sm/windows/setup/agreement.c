#include "osc_sm/windows/setup/agreement.h"

#include "osc_sm/runtime/config/message.h"
#include "shmem/memory/failure.h"

#include <errno.h>
#include <stdlib.h>

bool shmwin_agreement_open(struct shmwin_agreement *agreement, MPI_Comm comm)
{
    agreement->comm = comm;
    PMPI_Comm_rank(comm, &agreement->rank);
    PMPI_Comm_size(comm, &agreement->ranks);
    agreement->verdict = SHMWIN_READY;
    agreement->reason = NULL;
    agreement->failure = MPI_SUCCESS;
    // A few ranks need no memory, and so no round to agree that they have it.
    if (agreement->ranks <= SHMWIN_FEW_RANKS) {
        agreement->members = agreement->few.members;
        agreement->localities = agreement->few.localities;
        agreement->pieces = agreement->few.pieces;
        return true;
    }
    size_t ranks = (size_t)agreement->ranks;
    agreement->members = calloc(ranks, sizeof *agreement->members);
    agreement->localities = calloc(ranks, sizeof *agreement->localities);
    agreement->pieces = calloc(ranks, sizeof *agreement->pieces);
    if (!agreement->members || !agreement->localities || !agreement->pieces)
        shmwin_agreement_note(agreement, -ENOMEM);
    return shmwin_agreement_agree(agreement) == SHMWIN_READY;
}

void shmwin_agreement_close(struct shmwin_agreement *agreement)
{
    if (agreement->ranks <= SHMWIN_FEW_RANKS)
        return;
    free(agreement->members);
    free(agreement->localities);
    free(agreement->pieces);
}

void shmwin_agreement_object(struct shmwin_agreement *agreement, enum shmwin_verdict verdict,
                             const char *reason)
{
    if (verdict <= agreement->verdict)
        return;
    agreement->verdict = verdict;
    agreement->reason = reason;
}

// What stands in the way of our files need not stand in the way of another component.
static bool is_denial(int error)
{
    return error == -ESRCH || error == -EACCES || error == -EPERM || error == -ENOENT ||
           error == -ENOSYS || error == -ECONNREFUSED || error == -EUSERS;
}

bool shmwin_agreement_note(struct shmwin_agreement *agreement, int error)
{
    if (error)
        shmwin_agreement_object(agreement,
                                is_denial(error) ? SHMWIN_NOT_FOR_US : SHMWIN_NO_RESOURCE,
                                shmwin_explain_failure(error));
    return agreement->verdict == SHMWIN_READY;
}

// Fault tolerance lets the program tell the other ranks. After any other error they cannot be told,
// and would go on with different layouts.
static void insist(struct shmwin_agreement *agreement, int status)
{
    if (status == MPI_SUCCESS)
        return;
    if (!shmwin_host_is_survivable(status)) {
        shmwin_say("a collective failed with code %d while a window was being created", status);
        PMPI_Abort(agreement->comm, MPI_ERR_INTERN);
    }
    agreement->failure = status;
    agreement->verdict = SHMWIN_CUT_OFF;
}

void shmwin_agreement_share(struct shmwin_agreement *agreement, const struct shmwin_member *own)
{
    if (!agreement->failure)
        insist(agreement, PMPI_Allgather(own, sizeof *own, MPI_BYTE, agreement->members,
                                         sizeof *own, MPI_BYTE, agreement->comm));
}

int shmwin_agreement_most(struct shmwin_agreement *agreement, int own)
{
    int most = own;
    if (!agreement->failure)
        insist(agreement, PMPI_Allreduce(&own, &most, 1, MPI_INT, MPI_MAX, agreement->comm));
    return most;
}

enum shmwin_verdict shmwin_agreement_agree(struct shmwin_agreement *agreement)
{
    // Of the ranks with the worst verdict and a reason, the lowest keeps it.
    int weight = 2 * (int)agreement->verdict + (agreement->reason != NULL);
    int own = (weight + 1) * agreement->ranks - 1 - agreement->rank;
    int worst = shmwin_agreement_most(agreement, own);
    if (agreement->failure)
        return agreement->verdict = SHMWIN_CUT_OFF;
    if (worst != own)
        agreement->reason = NULL;
    agreement->verdict = (enum shmwin_verdict)(worst / agreement->ranks / 2);
    return agreement->verdict;
}
