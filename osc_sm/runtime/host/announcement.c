#include "osc_sm/runtime/host/announcement.h"

#include "osc_sm/runtime/host/job.h"

#include <ompi/group/group.h>
#include <ompi/mca/pml/pml.h>
#include <ompi/proc/proc.h>
#include <pthread.h>
#include <stdlib.h>

#if OMPI_MAJOR_VERSION < 5
#pragma weak ompi_group_get_proc_ptr_raw
#endif

static char key[] = "osc.shmwin." SHMWIN_VERSION;

#if OMPI_MAJOR_VERSION >= 5
#include <opal/mca/pmix/pmix-internal.h>

#pragma weak PMIx_Put
#pragma weak PMIx_Get
#pragma weak opal_pmix_convert_jobid

void shmwin_host_announce(bool wish)
{
    pmix_value_t value = {.type = PMIX_BOOL, .data.flag = wish};
    if (PMIx_Put)
        PMIx_Put(PMIX_GLOBAL, key, &value);
}

// PMIx would wait for ever for a key that was never put, and PMIX_IMMEDIATE can miss one that was.
static const pmix_info_t patience = {.key = PMIX_TIMEOUT,
                                     .value = {.type = PMIX_INT, .data.integer = 5}};

static enum shmwin_announcement look_up(opal_process_name_t name)
{
    pmix_proc_t peer = {.rank = name.vpid};
    pmix_value_t *value = NULL;
    if (!PMIx_Get || opal_pmix_convert_jobid(peer.nspace, name.jobid) != OPAL_SUCCESS ||
        PMIx_Get(&peer, key, &patience, 1, &value) != PMIX_SUCCESS || !value)
        return SHMWIN_SOME_LACK_IT;
    bool wishes = value->data.flag;
    free(value);
    return wishes ? SHMWIN_ALL_WISH : SHMWIN_ALL_HAVE_IT;
}
#else
#include <opal/mca/pmix/pmix.h>

#pragma weak opal_pmix
#pragma weak opal_value_t_class

void shmwin_host_announce(bool wish)
{
    opal_value_t value;
    OBJ_CONSTRUCT(&value, opal_value_t);
    value.key = key;
    value.type = OPAL_BOOL;
    value.data.flag = wish;
    if (opal_pmix.put)
        opal_pmix.put(OPAL_PMIX_GLOBAL, &value);
    value.key = NULL;
    OBJ_DESTRUCT(&value);
}

static enum shmwin_announcement look_up(opal_process_name_t name)
{
    opal_value_t *value = NULL;
    if (opal_pmix.get(&name, key, NULL, &value) != OPAL_SUCCESS || !value)
        return SHMWIN_SOME_LACK_IT;
    bool wishes = value->data.flag;
    OBJ_RELEASE(value);
    return wishes ? SHMWIN_ALL_WISH : SHMWIN_ALL_HAVE_IT;
}
#endif

// A rank whose announcement we have missed once counts as missing for good. We did not receive its
// vote then, and must not take that vote for a later window's.
static enum shmwin_announcement hear(opal_process_name_t name)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static opal_process_name_t *missed;
    static size_t count;
    static bool misses_all; // the list could not grow
    pthread_mutex_lock(&mutex);
    bool was_missed = misses_all;
    for (size_t i = 0; i < count; i++)
        was_missed |= missed[i].jobid == name.jobid && missed[i].vpid == name.vpid;
    enum shmwin_announcement heard = was_missed ? SHMWIN_SOME_LACK_IT : look_up(name);
    if (!was_missed && heard == SHMWIN_SOME_LACK_IT) {
        opal_process_name_t *longer = reallocarray(missed, count + 1, sizeof *missed);
        misses_all = !longer;
        if (longer)
            (missed = longer)[count++] = name;
    }
    pthread_mutex_unlock(&mutex);
    return heard;
}

// Negative tags never match a program's receives. Open MPI's own start at -7.
enum { VOTE_TAG = -5 };

// A rank's parent or child in the tree along which the votes travel.
struct neighbour {
    int rank; // negative if there is none
    enum shmwin_announcement heard;
};

static struct neighbour find_neighbour(MPI_Win win, long rank)
{
    if (rank < 0 || rank >= ompi_group_size(win->w_group))
        return (struct neighbour){-1, SHMWIN_ALL_WISH};
    return (struct neighbour){(int)rank, hear(ompi_group_get_proc_name(win->w_group, (int)rank))};
}

// A neighbour that we could not hear of may have heard of us and be waiting, so it gets the vote
// too. Only one that has announced too little is sure not to listen.
static void send_vote(MPI_Comm comm, struct neighbour to, enum shmwin_announcement needed,
                      uint8_t vote)
{
    if (to.rank >= 0 && (to.heard >= needed || to.heard == SHMWIN_SOME_LACK_IT))
        mca_pml.pml_send(&vote, 1, MPI_BYTE, to.rank, VOTE_TAG, MCA_PML_BASE_SEND_STANDARD, comm);
}

// Returns the worse of `vote` and the neighbour's. It waits only for one that is sure to send.
static uint8_t add_vote(MPI_Comm comm, struct neighbour from, enum shmwin_announcement needed,
                        uint8_t vote)
{
    uint8_t theirs = (uint8_t)from.heard;
    if (from.rank >= 0 && from.heard >= needed &&
        mca_pml.pml_recv(&theirs, 1, MPI_BYTE, from.rank, VOTE_TAG, comm, MPI_STATUS_IGNORE) !=
            OMPI_SUCCESS)
        theirs = SHMWIN_SOME_LACK_IT;
    return theirs < vote ? theirs : vote;
}

// Votes go up a binary tree and the result comes down, so a rank looks up three announcements at
// most. A rank that has not heard of a neighbour votes no, and sends that vote to the neighbour as
// well.
enum shmwin_announcement shmwin_host_vote(const struct shmwin_request *request,
                                          enum shmwin_announcement needed)
{
    MPI_Comm comm = request->comm;
    int rank;
    if (!shmwin_host_knows_job())
        return SHMWIN_SOME_LACK_IT;
    PMPI_Comm_rank(comm, &rank);
    struct neighbour parent = find_neighbour(request->win, rank > 0 ? (rank - 1) / 2 : -1);
    struct neighbour left = find_neighbour(request->win, 2L * rank + 1);
    struct neighbour right = find_neighbour(request->win, 2L * rank + 2);

    uint8_t vote = add_vote(comm, left, needed, (uint8_t)parent.heard);
    vote = add_vote(comm, right, needed, vote);
    send_vote(comm, parent, needed, vote);
    vote = add_vote(comm, parent, needed, vote);
    send_vote(comm, left, needed, vote);
    send_vote(comm, right, needed, vote);
    return (enum shmwin_announcement)vote;
}
