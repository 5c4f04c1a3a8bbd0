#include "osc_sm/runtime/agreement/agreement.h"

#include "osc_sm/runtime/config/message.h"
#include "shmem/memory/failure.h"

#include <errno.h>
#include <string.h>

struct shmwin_agreement shmwin_agreement_begin(MPI_Comm comm)
{
    struct shmwin_agreement agreement = {.comm = comm};
    PMPI_Comm_rank(comm, &agreement.rank);
    PMPI_Comm_size(comm, &agreement.ranks);
    return agreement;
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

// Aborts if a collective failed, since the other ranks cannot be told and would go on with
// different layouts. Errors of fault tolerance are the exception, because the program can tell the
// others itself.
static void insist(struct shmwin_agreement *agreement, int status)
{
    if (status == MPI_SUCCESS)
        return;
    if (!shmwin_host_is_survivable(status)) {
        shmwin_say("a collective failed with code %d while shared memory was being set up", status);
        PMPI_Abort(agreement->comm, MPI_ERR_INTERN);
    }
    agreement->failure = status;
    agreement->verdict = SHMWIN_CUT_OFF;
}

void shmwin_agreement_share(struct shmwin_agreement *agreement, const void *own, void *all,
                            int bytes)
{
    if (!agreement->failure)
        insist(agreement,
               PMPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, agreement->comm));
}

// A broadcast could match one of the program's, which its root may have left already.
void shmwin_agreement_announce(struct shmwin_agreement *agreement, void *data, int bytes)
{
    if (agreement->rank != 0)
        memset(data, 0, (size_t)bytes);
    if (!agreement->failure)
        insist(agreement,
               PMPI_Allreduce(MPI_IN_PLACE, data, bytes, MPI_BYTE, MPI_BOR, agreement->comm));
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
    // One maximum finds both the worst verdict and the lowest rank that has a reason for it. Only
    // that rank keeps its reason, so that it is printed once.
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
