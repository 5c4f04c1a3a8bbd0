#include "osc_sm/assembly.h"

#include "osc_sm/message.h"
#include "shmem/memory/failure.h"

#include <errno.h>
#include <stdlib.h>

bool shmwin_assembly_open(struct shmwin_assembly *assembly, ompi_communicator_t *comm)
{
    assembly->comm = comm;
    assembly->rank = ompi_comm_rank(comm);
    assembly->ranks = ompi_comm_size(comm);
    assembly->verdict = SHMWIN_READY;
    assembly->reason = NULL;
    assembly->failure = MPI_SUCCESS;
    assembly->budget = (struct shmwin_budget){0};
    // A few ranks need no memory, and so no round to agree that they have it.
    if (assembly->ranks <= SHMWIN_FEW_RANKS) {
        assembly->offers = assembly->few.offers;
        assembly->seats = assembly->few.seats;
        assembly->pieces = assembly->few.pieces;
        return true;
    }
    size_t ranks = (size_t)assembly->ranks;
    assembly->offers = calloc(ranks, sizeof *assembly->offers);
    assembly->seats = calloc(ranks, sizeof *assembly->seats);
    assembly->pieces = calloc(ranks, sizeof *assembly->pieces);
    if (!assembly->offers || !assembly->seats || !assembly->pieces)
        shmwin_assembly_note(assembly, -ENOMEM);
    return shmwin_assembly_agree(assembly) == SHMWIN_READY;
}

void shmwin_assembly_close(struct shmwin_assembly *assembly)
{
    if (assembly->ranks <= SHMWIN_FEW_RANKS)
        return;
    free(assembly->offers);
    free(assembly->seats);
    free(assembly->pieces);
}

void shmwin_assembly_object(struct shmwin_assembly *assembly, enum shmwin_verdict verdict,
                            const char *reason)
{
    if (verdict <= assembly->verdict)
        return;
    assembly->verdict = verdict;
    assembly->reason = reason;
}

// What stands in the way of our files need not stand in the way of another component.
static bool is_denial(int error)
{
    return error == -ESRCH || error == -EACCES || error == -EPERM || error == -ENOENT ||
           error == -ENOSYS || error == -ECONNREFUSED || error == -EUSERS;
}

bool shmwin_assembly_note(struct shmwin_assembly *assembly, int error)
{
    if (error)
        shmwin_assembly_object(assembly, is_denial(error) ? SHMWIN_NOT_FOR_US : SHMWIN_NO_RESOURCE,
                               shmwin_explain_failure(error));
    return assembly->verdict == SHMWIN_READY;
}

// Fault tolerance lets the program tell the other ranks. After any other error they cannot be told,
// and would go on with different layouts.
static void insist(struct shmwin_assembly *assembly, int status)
{
    if (status == OMPI_SUCCESS)
        return;
    if (!shmwin_host_is_survivable(status)) {
        shmwin_say("a collective failed with code %d while a window was being created", status);
        PMPI_Abort(assembly->comm, MPI_ERR_INTERN);
    }
    assembly->failure = status;
    assembly->verdict = SHMWIN_CUT_OFF;
}

void shmwin_assembly_share(struct shmwin_assembly *assembly, const struct shmwin_offer *own)
{
    ompi_communicator_t *comm = assembly->comm;
    if (!assembly->failure)
        insist(assembly, comm->c_coll->coll_allgather(own, sizeof *own, MPI_BYTE, assembly->offers,
                                                      sizeof *own, MPI_BYTE, comm,
                                                      comm->c_coll->coll_allgather_module));
}

int shmwin_assembly_most(struct shmwin_assembly *assembly, int own)
{
    ompi_communicator_t *comm = assembly->comm;
    int most = own;
    if (!assembly->failure)
        insist(assembly, comm->c_coll->coll_allreduce(&own, &most, 1, MPI_INT, MPI_MAX, comm,
                                                      comm->c_coll->coll_allreduce_module));
    return most;
}

enum shmwin_verdict shmwin_assembly_agree(struct shmwin_assembly *assembly)
{
    // Of the ranks with the worst verdict and a reason, the lowest keeps it.
    int weight = 2 * (int)assembly->verdict + (assembly->reason != NULL);
    int own = (weight + 1) * assembly->ranks - 1 - assembly->rank;
    int worst = shmwin_assembly_most(assembly, own);
    if (assembly->failure)
        return assembly->verdict = SHMWIN_CUT_OFF;
    if (worst != own)
        assembly->reason = NULL;
    assembly->verdict = (enum shmwin_verdict)(worst / assembly->ranks / 2);
    return assembly->verdict;
}
