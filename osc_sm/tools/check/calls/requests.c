#include "osc_sm/tools/check/calls/requests.h"

#include "osc_sm/runtime/host/job.h"
#include "osc_sm/tools/check/accesses/polls.h"
#include "osc_sm/tools/check/calls/call.h"
#include "osc_sm/tools/check/order/messages.h"
#include "osc_sm/tools/check/order/order.h"
#include "osc_sm/tools/check/sampling/section.h"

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

struct shmwin_envelope shmwin_envelope_of(enum shmwin_request_kind kind, const void *buffer,
                                          MPI_Count count, MPI_Datatype type, int peer, int tag,
                                          MPI_Comm comm)
{
    struct shmwin_envelope envelope = {.kind = kind, .comm = comm, .peer = peer, .tag = tag};
    if (peer != MPI_PROC_NULL)
        shmwin_footprint_add(&envelope.buffer, buffer, count, type);
    return envelope;
}

static void begin(const struct request *request)
{
    const struct shmwin_envelope *envelope = &request->envelope;
    if (envelope->kind <= SHMWIN_SENDS_SYNCHRONOUSLY) {
        shmwin_footprint_touch(&envelope->buffer, SHMWIN_MESSAGE_READ, SIZE_MAX);
        shmwin_message_send(rank_in_job(request->group, envelope->peer), envelope->tag,
                            (uintptr_t)envelope->comm);
        return;
    }
    if (envelope->kind >= SHMWIN_JOINS) {
        shmwin_clock_fence(shmwin_own_clock());
        shmwin_order_start_collective();
    }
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
    const struct shmwin_envelope *envelope = &request->envelope;
    enum shmwin_request_kind kind = envelope->kind;
    if (kind == SHMWIN_SENDS || envelope->peer == MPI_PROC_NULL)
        return;
    int rank =
        rank_in_job(request->group, kind == SHMWIN_RECEIVES ? status->MPI_SOURCE : envelope->peer);
    if (kind == SHMWIN_RECEIVES)
        shmwin_message_receive(rank, status->MPI_TAG, count_earlier_receives(request, status),
                               takes);
    else if (kind == SHMWIN_JOINS)
        shmwin_order_end_collective();
    else if (shmwin_order_knows(rank)) // its receive has begun
        shmwin_order_assume_from(rank);
    else if (kind != SHMWIN_FILLS)
        shmwin_order_assume();
    shmwin_polls_reset();
    if (envelope->buffer.count && kind != SHMWIN_SENDS_SYNCHRONOUSLY)
        shmwin_footprint_touch(&envelope->buffer, SHMWIN_MESSAGE_WRITE,
                               kind >= SHMWIN_JOINS ? SIZE_MAX : shmwin_bytes_of_status(status));
}

void shmwin_envelope_begin(const struct shmwin_envelope *envelope)
{
    struct request request = {.envelope = *envelope, .group = peers_of(envelope->comm)};
    enter();
    begin(&request);
    shmwin_check_leave();
    let_go(request.group);
}

static void end_at_once(const struct shmwin_envelope *envelope, const MPI_Status *status,
                        bool takes)
{
    struct request request = {.envelope = *envelope, .group = peers_of(envelope->comm)};
    enter();
    end(&request, status, takes);
    shmwin_check_leave();
    let_go(request.group);
}

void shmwin_envelope_end(struct shmwin_envelope *envelope, const MPI_Status *status, int error)
{
    if (error == MPI_SUCCESS && envelope->kind != SHMWIN_SENDS)
        end_at_once(envelope, status, true);
    shmwin_footprint_drop(&envelope->buffer);
}

void shmwin_message_found(MPI_Comm comm, const MPI_Status *status, bool takes)
{
    end_at_once(&(struct shmwin_envelope){.kind = SHMWIN_RECEIVES,
                                          .comm = comm,
                                          .peer = status->MPI_SOURCE},
                status, takes);
}

// Open MPI has one request for all that are complete at once. A nonblocking collective that gets it
// has still heard from the others.
void shmwin_request_note(const MPI_Request *request, struct shmwin_envelope *envelope,
                         bool is_persistent, int error)
{
    bool is_complete = error == MPI_SUCCESS && *request == shmwin_host_finished_request();
    if (is_complete && envelope->kind >= SHMWIN_JOINS)
        end_at_once(envelope, NULL, true);
    if (error != MPI_SUCCESS ||
        (!is_persistent &&
         (is_complete || (envelope->kind == SHMWIN_SENDS && !envelope->buffer.pauses)))) {
        shmwin_footprint_drop(&envelope->buffer);
        return;
    }
    struct request *entry = malloc(sizeof *entry);
    shmwin_deadlock_count_request(envelope->buffer.bytes, 1);
    if (entry)
        *entry = (struct request){*request,      *envelope,      peers_of(envelope->comm),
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

// For one that is out of the list, without the mutex.
static void discard(struct request *request)
{
    if (!request)
        return;
    let_go(request->group);
    shmwin_deadlock_count_request(request->envelope.buffer.bytes, -1);
    shmwin_footprint_drop(&request->envelope.buffer);
    free(request);
}

// One that we have not seen being made is a persistent collective, or a partitioned message. Its
// buffers are unknown, so sampling pauses for as long as it exists.
void shmwin_request_start(MPI_Request request)
{
    enter();
    bool is_known = find(request);
    shmwin_check_leave();
    if (!is_known) {
        struct shmwin_envelope envelope = shmwin_blank_envelope(SHMWIN_ASSUMES);
        shmwin_call_pause_sampling();
        envelope.buffer.pauses = 1;
        shmwin_deadlock_rule_out();
        shmwin_request_note(&request, &envelope, true, MPI_SUCCESS);
    }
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
    entry = entry && !entry->is_persistent ? entry : NULL;
    if (entry)
        TAILQ_REMOVE(&requests, entry, link);
    shmwin_check_leave();
    discard(entry);
}

void shmwin_request_give_up(MPI_Request request, bool stays)
{
    enter();
    struct request *entry = find(request);
    if (stays || (entry && entry->is_active && entry->envelope.kind == SHMWIN_RECEIVES))
        shmwin_order_lose_track();
    entry = stays ? NULL : entry;
    if (entry)
        TAILQ_REMOVE(&requests, entry, link);
    if (entry && entry->is_active) // its buffer is in use for all we know
        entry->envelope.buffer.bytes = entry->envelope.buffer.pauses = 0;
    shmwin_check_leave();
    discard(entry);
}
