// The coll component as the host sees it. It puts a module on each communicator whose ranks share
// a node. The module hands every call to the one beneath it, until it is given other calls.
#pragma once

#include "osc_sm/runtime/host/host.h"

#include <ompi/mca/coll/coll.h>

typedef mca_coll_base_module_t shmwin_coll_base;

// The collectives that we may serve. The last argument of each is a `struct shmwin_coll_module`.
struct shmwin_coll_calls {
    mca_coll_base_module_barrier_fn_t barrier;
    mca_coll_base_module_bcast_fn_t bcast;
    mca_coll_base_module_reduce_fn_t reduce;
    mca_coll_base_module_allreduce_fn_t allreduce;
    mca_coll_base_module_allgather_fn_t allgather;
};

// They pass each call to the module beneath.
extern const struct shmwin_coll_calls shmwin_coll_forwarding;

// Forwards a broadcast as one item, which the host cannot split. It splits others by their count,
// and then fails if the ranks have named unlike datatypes.
int shmwin_host_forward_whole_bcast(void *data, shmwin_count count, MPI_Datatype type, int root,
                                    MPI_Comm comm, shmwin_coll_base *base);

struct shmwin_coll_module {
    union {
        shmwin_coll_base base;
        char room[sizeof(shmwin_coll_base) + SHMWIN_LINE]; // it grew within the 5.0 series
    };
    const struct shmwin_coll_calls *calls;
    void *state;
    void (*free_state)(void *state); // called when the communicator is freed; no MPI calls

    // Sums up the broadcasts and the MPI_Reduce calls that were handed down, each with its root.
    uint64_t tally;
    uint64_t notes[2]; // free for the use of `front` (see below); 0 at first

    MPI_Comm comm;
    struct shmwin_coll_calls beneath;
    struct {
        shmwin_coll_base *barrier, *bcast, *reduce, *allreduce, *allgather;
    } modules_beneath;
};

// Communicators that are made from now on get a module, or get none.
void shmwin_host_offer_coll(bool is_offered);

// Communicators that are made from now on get a module in any case, and the host calls `front`,
// which has to call the module's `calls`. NULL ends that.
void shmwin_host_put_before_coll(const struct shmwin_coll_calls *front);

// NULL if the communicator has none.
struct shmwin_coll_module *shmwin_host_coll_module(MPI_Comm comm);

// The communicator's group, without a new reference: the caller must not free it.
MPI_Group shmwin_host_comm_group(MPI_Comm comm);

// MPI_SUCCESS, or why no collective on the communicator can finish: it has been revoked, or one of
// its ranks has died.
int shmwin_host_comm_failure(MPI_Comm comm);
