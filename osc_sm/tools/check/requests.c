#include "osc_sm/tools/check/requests.h"

#include "osc_sm/runtime/host/job.h"
#include "osc_sm/tools/check/messages.h"
#include "osc_sm/tools/check/order.h"
#include "osc_sm/tools/check/plain.h"

#include <stdlib.h>
#include <sys/queue.h>

struct request {
    MPI_Request handle;
    struct shmwin_envelope envelope;
    MPI_Group group; // of its peers; the communicator may be freed before it ends
    bool is_persistent, is_active;
    TAILQ_ENTRY(request) link;
};

// In the order of their beginnings.
static TAILQ_HEAD(, request) requests = TAILQ_HEAD_INITIALIZER(requests);

static MPI_Group peers_of(MPI_Comm comm)
{
    MPI_Group group = MPI_GROUP_NULL;
    int is_inter = false;
    if (comm && comm != MPI_COMM_NULL && PMPI_Comm_test_inter(comm, &is_inter) == MPI_SUCCESS)
        (is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
    return group;
}

static int rank_in_job(MPI_Group group, int peer)
{
    int size = 0;
    if (group != MPI_GROUP_NULL)
        PMPI_Group_size(group, &size);
    return peer >= 0 && peer < size ? shmwin_host_job_rank(group, peer) : -1;
}

static void let_go(MPI_Group group)
{
    if (group != MPI_GROUP_NULL)
        shmwin_host_release_group(group);
}

int shmwin_peer_in_job(MPI_Comm comm, int peer)
{
    MPI_Group group = peers_of(comm);
    int rank = rank_in_job(group, peer);
    let_go(group);
    return rank;
}

// The order in which threads send and receive is not the order in which they come here.
static void enter(void)
{
    static const void *only_thread;
    static _Thread_local char this_thread;
    shmwin_check_enter();
    if (only_thread && only_thread != &this_thread)
        shmwin_order_lose_track();
    only_thread = &this_thread;
}

static void touch_buffer(const struct shmwin_envelope *envelope, enum shmwin_touch kind,
                         size_t most)
{
    if (envelope->bytes && most && envelope->peer != MPI_PROC_NULL)
        shmwin_plain_access(kind, envelope->site, envelope->buffer,
                            shmwin_min(envelope->bytes, most));
}

static void begin(const struct request *request)
{
    const struct shmwin_envelope *envelope = &request->envelope;
    if (envelope->kind <= SHMWIN_SENDS_SYNCHRONOUSLY)
        touch_buffer(envelope, SHMWIN_MESSAGE_READ, SIZE_MAX);
    if (envelope->kind <= SHMWIN_SENDS_SYNCHRONOUSLY)
        shmwin_message_send(rank_in_job(request->group, envelope->peer), envelope->tag,
                            (uintptr_t)envelope->comm);
    else
        shmwin_order_publish();
}

static size_t count_earlier_receives(const struct request *request, const MPI_Status *status)
{
    size_t count = 0;
    for (const struct request *other = TAILQ_FIRST(&requests); other && other != request;
         other = TAILQ_NEXT(other, link)) {
        const struct shmwin_envelope *its = &other->envelope;
        count += other->is_active && its->kind == SHMWIN_RECEIVES &&
                 its->comm == request->envelope.comm &&
                 (its->peer == MPI_ANY_SOURCE || its->peer == status->MPI_SOURCE) &&
                 (its->tag == MPI_ANY_TAG || its->tag == status->MPI_TAG);
    }
    return count;
}

static void end(const struct request *request, const MPI_Status *status, bool takes)
{
    enum shmwin_request_kind kind = request->envelope.kind;
    if (kind == SHMWIN_SENDS || request->envelope.peer == MPI_PROC_NULL)
        return;
    int rank = rank_in_job(request->group,
                           kind == SHMWIN_RECEIVES ? status->MPI_SOURCE : request->envelope.peer);
    if (kind == SHMWIN_RECEIVES) {
        int bytes = 0;
        shmwin_message_receive(rank, status->MPI_TAG, count_earlier_receives(request, status),
                               takes);
        PMPI_Get_count(status, MPI_BYTE, &bytes);
        touch_buffer(&request->envelope, SHMWIN_MESSAGE_WRITE, bytes > 0 ? (size_t)bytes : 0);
    } else if (shmwin_order_knows(rank)) { // its receive has begun
        shmwin_order_assume_from(rank);
    } else {
        shmwin_order_assume();
    }
}

void shmwin_envelope_begin(struct shmwin_envelope envelope)
{
    struct request request = {.envelope = envelope, .group = peers_of(envelope.comm)};
    enter();
    begin(&request);
    shmwin_check_leave();
    let_go(request.group);
}

void shmwin_envelope_end(struct shmwin_envelope envelope, const MPI_Status *status, bool takes)
{
    struct request request = {.envelope = envelope, .group = peers_of(envelope.comm)};
    enter();
    end(&request, status, takes);
    shmwin_check_leave();
    let_go(request.group);
}

void shmwin_request_note(MPI_Request request, struct shmwin_envelope envelope, bool is_persistent)
{
    if (!is_persistent &&
        (envelope.kind == SHMWIN_SENDS || request == shmwin_host_finished_request()))
        return;
    struct request *entry = malloc(sizeof *entry);
    if (entry)
        *entry = (struct request){request,       envelope,       peers_of(envelope.comm),
                                  is_persistent, !is_persistent, {0}};
    enter();
    if (entry)
        TAILQ_INSERT_TAIL(&requests, entry, link);
    else
        shmwin_order_lose_track();
    shmwin_check_leave();
}

static struct request *find(MPI_Request handle)
{
    struct request *request = TAILQ_FIRST(&requests);
    while (request && request->handle != handle)
        request = TAILQ_NEXT(request, link);
    return request;
}

static void forget(struct request *request)
{
    TAILQ_REMOVE(&requests, request, link);
    let_go(request->group);
    free(request);
}

// One that we have not seen being made is a persistent collective, or a partitioned message.
void shmwin_request_start(MPI_Request request)
{
    enter();
    bool is_known = find(request);
    shmwin_check_leave();
    if (!is_known)
        shmwin_request_note(request, SHMWIN_UNKNOWN_ENVELOPE, true);
    enter();
    struct request *entry = find(request);
    if (entry) {
        TAILQ_REMOVE(&requests, entry, link);
        TAILQ_INSERT_TAIL(&requests, entry, link);
        entry->is_active = true;
        begin(entry);
    }
    shmwin_check_leave();
}

void shmwin_request_end(MPI_Request request, const MPI_Status *status)
{
    enter();
    struct request *entry = find(request);
    if (entry && entry->is_active) {
        end(entry, status, true);
        entry->is_active = false;
    }
    if (entry && !entry->is_persistent)
        forget(entry);
    shmwin_check_leave();
}

void shmwin_request_give_up(MPI_Request request, bool stays)
{
    enter();
    struct request *entry = find(request);
    if (stays || (entry && entry->is_active && entry->envelope.kind == SHMWIN_RECEIVES))
        shmwin_order_lose_track();
    if (entry && !stays)
        forget(entry);
    shmwin_check_leave();
}
