#include "osc_sm/tools/check/entries.h"

#include "osc_sm/runtime/host/datatype.h"
#include "osc_sm/runtime/host/job.h"
#include "osc_sm/tools/check/calls.h"
#include "osc_sm/tools/check/order.h"
#include "osc_sm/tools/check/racing.h"
#include "osc_sm/tools/check/requests.h"
#include "osc_sm/tools/journal/caller.h"
#include "osc_sm/windows/preload/arity.h"
#include "osc_sm/windows/rma/rma.h"
#include "osc_sm/windows/window/window.h"

#include <stdlib.h>

#define ALL_CALLS(X) SHMWIN_CHECKED_CALLS(X) SHMWIN_CHECKED_WIDE_CALLS(X)
#define INDEX(name, ...) CALL_##name,
enum { ALL_CALLS(INDEX) CALLS, FIRST_WIDE = CALL_Send_c };
enum { SYNCHRONOUS = 1, PERSISTENT = 1, STAYS = 1, MOST_ARGUMENTS = 13 };

// The places of the arguments of every send and receive.
enum { BUFFER, COUNT, TYPE, PEER, TAG, COMM, OUTCOME };

struct call {
    int index;
    int columns[2]; // of calls.h
    uintptr_t arguments[MOST_ARGUMENTS];
    MPI_Status own; // in the place of MPI_STATUS_IGNORE
};

static shmwin_any_function *next[CALLS];
static _Thread_local bool is_our_own;

#define ARGUMENT_AT(type, place) ((type)call->arguments[place])

SHMWIN_INLINE int pass_on(const struct call *call)
{
#define FROM_ARRAY(i) call->arguments[(i)-1]
    atomic_thread_fence(memory_order_acquire); // pairs with the store of the jump's slot
    return ((int (*)(LIST_13(PARAMETER)))next[call->index])(LIST_13(FROM_ARRAY));
}

static void publish(void)
{
    shmwin_check_enter();
    shmwin_clock_fence(&shmwin_own_clock);
    shmwin_order_publish();
    shmwin_check_leave();
}

static int assume(struct call *call)
{
    publish();
    int status = pass_on(call);
    shmwin_check_enter();
    shmwin_order_assume();
    shmwin_clock_fence(&shmwin_own_clock);
    shmwin_check_leave();
    return status;
}

static int assume_later(struct call *call)
{
    publish();
    int status = pass_on(call);
    if (status == MPI_SUCCESS)
        shmwin_request_note(*ARGUMENT_AT(MPI_Request *, call->columns[0]), SHMWIN_UNKNOWN_ENVELOPE,
                            false);
    return status;
}

// Its status says nothing of the message that it has received.
static int exchange_later(struct call *call)
{
    shmwin_check_enter();
    shmwin_order_lose_track();
    shmwin_check_leave();
    return assume_later(call);
}

// A window that is checked gives its own order. With the copy, that case need not store the call.
SHMWIN_INLINE int pass_on_or_assume(const struct call *call, MPI_Win win)
{
    const shmwin_module *module = win ? shmwin_host_module_of(win) : NULL;
    if (module && module->SHMWIN_SLOT(put) == shmwin_put &&
        shmwin_layer_of(shmwin_window_of(win), &shmwin_racing_layer))
        return pass_on(call);
    struct call copy = *call;
    return assume(&copy);
}

SHMWIN_INLINE int on_window(struct call *call)
{
    return pass_on_or_assume(call, ARGUMENT_AT(MPI_Win, call->columns[0]));
}

static int free_window(struct call *call)
{
    return pass_on_or_assume(call, call->arguments[0] ? *ARGUMENT_AT(MPI_Win *, 0) : NULL);
}

// `at` is the place of the buffer, and `to` that of the peer. What is left of a wide count is no
// more than it.
static struct shmwin_envelope envelope_at(const struct call *call, enum shmwin_request_kind kind,
                                          int at, int to, int comm)
{
    MPI_Datatype type = ARGUMENT_AT(MPI_Datatype, at + TYPE);
    int count = ARGUMENT_AT(int, at + COUNT);
    struct shmwin_envelope envelope = {.kind = kind,
                                       .comm = ARGUMENT_AT(MPI_Comm, comm),
                                       .peer = ARGUMENT_AT(int, to),
                                       .tag = ARGUMENT_AT(int, to + 1)};
    if (count > 0 && shmwin_datatype_is_usable(type) &&
        shmwin_datatype_is_run(type, (size_t)count)) {
        envelope.buffer = call->arguments[at] + (uintptr_t)shmwin_datatype_start(type);
        envelope.bytes = (size_t)count * shmwin_datatype_size(type);
        envelope.site = shmwin_caller();
    }
    return envelope;
}

static struct shmwin_envelope envelope_of(const struct call *call, enum shmwin_request_kind kind)
{
    return envelope_at(call, kind, BUFFER, PEER, COMM);
}

static struct shmwin_envelope send_of(const struct call *call)
{
    return envelope_of(call,
                       call->columns[0] == SYNCHRONOUS ? SHMWIN_SENDS_SYNCHRONOUSLY : SHMWIN_SENDS);
}

static int begin_send(struct call *call)
{
    shmwin_envelope_begin(send_of(call));
    return pass_on(call);
}

static int send_now(struct call *call)
{
    int status = begin_send(call);
    if (status == MPI_SUCCESS)
        shmwin_envelope_end(send_of(call), NULL, false);
    return status;
}

static int noted(const struct call *call, int status, struct shmwin_envelope envelope,
                 bool is_persistent)
{
    if (status == MPI_SUCCESS)
        shmwin_request_note(*ARGUMENT_AT(MPI_Request *, OUTCOME), envelope, is_persistent);
    return status;
}

static int send_later(struct call *call)
{
    return noted(call, begin_send(call), send_of(call), false);
}

static int plan_send(struct call *call)
{
    return noted(call, pass_on(call), send_of(call), true);
}

// We need the status that the program may ignore.
static MPI_Status *demand_status(struct call *call, int place, MPI_Status *own)
{
    if (ARGUMENT_AT(MPI_Status *, place) == MPI_STATUS_IGNORE)
        call->arguments[place] = (uintptr_t)own;
    return ARGUMENT_AT(MPI_Status *, place);
}

static int receive_now(struct call *call)
{
    MPI_Status *outcome = demand_status(call, OUTCOME, &call->own);
    struct shmwin_envelope envelope = envelope_of(call, SHMWIN_RECEIVES);
    shmwin_envelope_begin(envelope);
    int status = pass_on(call);
    if (status == MPI_SUCCESS)
        shmwin_envelope_end(envelope, outcome, true);
    return status;
}

static int receive_later(struct call *call)
{
    shmwin_envelope_begin(envelope_of(call, SHMWIN_RECEIVES));
    return noted(call, pass_on(call), envelope_of(call, SHMWIN_RECEIVES),
                 call->columns[0] == PERSISTENT);
}

// The columns are the places of the receive's buffer and of the communicator, which follows its
// tag.
static int exchange(struct call *call)
{
    int comm = call->columns[1];
    MPI_Status *outcome = demand_status(call, comm + 1, &call->own);
    shmwin_envelope_begin(envelope_at(call, SHMWIN_SENDS, BUFFER, PEER, comm));
    is_our_own = true; // MPI_Sendrecv_replace may call PMPI_Sendrecv
    int status = pass_on(call);
    is_our_own = false;
    if (status == MPI_SUCCESS)
        shmwin_envelope_end(envelope_at(call, SHMWIN_RECEIVES, call->columns[0], comm - 2, comm),
                            outcome, true);
    return status;
}

// From here on, the columns are the places of the flag, or 0 if there is none, and of the status.
static bool has_happened(const struct call *call, int status)
{
    return status == MPI_SUCCESS && (!call->columns[0] || *ARGUMENT_AT(int *, call->columns[0]));
}

static int look_for_message(struct call *call, bool takes)
{
    MPI_Status *outcome = demand_status(call, call->columns[1], &call->own);
    int status = pass_on(call);
    if (has_happened(call, status))
        shmwin_envelope_end((struct shmwin_envelope){.kind = SHMWIN_RECEIVES,
                                                     .comm = ARGUMENT_AT(MPI_Comm, 2),
                                                     .peer = outcome->MPI_SOURCE},
                            outcome, takes);
    return status;
}

static int probe(struct call *call)
{
    return look_for_message(call, false);
}

static int probe_and_take(struct call *call)
{
    return look_for_message(call, true);
}

static int finish_one(struct call *call)
{
    MPI_Request request = call->arguments[0] ? *ARGUMENT_AT(MPI_Request *, 0) : NULL;
    MPI_Status *outcome = demand_status(call, call->columns[1], &call->own);
    int status = pass_on(call);
    if (has_happened(call, status))
        shmwin_request_end(request, outcome);
    return status;
}

// Before a call on several requests, which overwrites those that it finishes.
struct several {
    int count;
    MPI_Request *requests;
    MPI_Status *own, *statuses;
};

static struct several copy_requests(struct call *call, int place_of_statuses)
{
    struct several several = {.count = call->arguments[1] ? ARGUMENT_AT(int, 0) : 0};
    size_t count = several.count > 0 ? (size_t)several.count : 0;
    several.requests = calloc(count + 1, sizeof(MPI_Request));
    several.own = calloc(count + 1, sizeof *several.own);
    if (!several.requests || !several.own)
        PMPI_Abort(MPI_COMM_SELF, MPI_ERR_NO_MEM);
    for (size_t i = 0; several.requests && i < count; i++)
        several.requests[i] = ARGUMENT_AT(MPI_Request *, 1)[i];
    several.statuses = demand_status(call, place_of_statuses, several.own);
    return several;
}

// `indices` is NULL for the first `count`.
static int finished(struct several *several, int count, const int *indices, int status)
{
    for (int i = 0; status == MPI_SUCCESS && several->requests && i < count; i++)
        shmwin_request_end(several->requests[indices ? indices[i] : i], &several->statuses[i]);
    free(several->requests);
    free(several->own);
    return status;
}

static int finish_all(struct call *call)
{
    struct several several = copy_requests(call, call->columns[1]);
    int status = pass_on(call);
    return finished(&several, has_happened(call, status) ? several.count : 0, NULL, status);
}

static int finish_any(struct call *call)
{
    struct several several = copy_requests(call, call->columns[0]);
    int status = pass_on(call), *index = ARGUMENT_AT(int *, 2);
    return finished(&several, status == MPI_SUCCESS && *index >= 0, index, status);
}

static int finish_some(struct call *call)
{
    struct several several = copy_requests(call, 4);
    int status = pass_on(call);
    return finished(&several, status == MPI_SUCCESS ? *ARGUMENT_AT(int *, 2) : 0,
                    ARGUMENT_AT(int *, 3), status);
}

static int peek(struct call *call)
{
    MPI_Status *outcome = demand_status(call, 2, &call->own);
    int status = pass_on(call);
    if (status == MPI_SUCCESS && *ARGUMENT_AT(int *, 1))
        shmwin_request_end(ARGUMENT_AT(MPI_Request, 0), outcome);
    return status;
}

static int start_one(struct call *call)
{
    if (call->arguments[0])
        shmwin_request_start(*ARGUMENT_AT(MPI_Request *, 0));
    return pass_on(call);
}

static int start_all(struct call *call)
{
    for (int i = 0; call->arguments[1] && i < ARGUMENT_AT(int, 0); i++)
        shmwin_request_start(ARGUMENT_AT(MPI_Request *, 1)[i]);
    return pass_on(call);
}

static int give_up(struct call *call)
{
    if (call->arguments[0])
        shmwin_request_give_up(*ARGUMENT_AT(MPI_Request *, 0), call->columns[0] == STAYS);
    return pass_on(call);
}

// The same on all its ranks: one that is not checked, on any node, would not join a collective of
// ours.
static bool has_only_known_ranks(MPI_Comm comm)
{
    int size = 0, is_inter = true;
    MPI_Group group;
    if (!comm || comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS ||
        is_inter)
        return false;
    PMPI_Comm_group(comm, &group);
    PMPI_Group_size(group, &size);
    while (size > 0 && shmwin_order_knows(shmwin_host_job_rank(group, size - 1)))
        size--;
    PMPI_Group_free(&group);
    return size == 0;
}

enum flow { AMONG_ALL, FROM_ROOT, TO_ROOT, UPWARDS };

// A second collective of the same shape carries the clocks. A root comes just before the
// communicator.
static int collective(struct call *call, enum flow flow)
{
    MPI_Comm comm = ARGUMENT_AT(MPI_Comm, call->columns[0]);
    uint32_t own[2 * SHMWIN_MOST_CLOCKS], joined[2 * SHMWIN_MOST_CLOCKS];
    int words = (int)shmwin_clock_words(&shmwin_own_clock);
    shmwin_check_enter();
    shmwin_order_publish();
    memcpy(own, shmwin_own_clock.times, (size_t)words * sizeof *own);
    memcpy(joined, own, (size_t)words * sizeof *own);
    shmwin_check_leave();
    int status = pass_on(call);
    bool is_known = status == MPI_SUCCESS && has_only_known_ranks(comm);
    is_our_own = true;
    if (is_known && flow == FROM_ROOT)
        PMPI_Bcast(joined, words, MPI_UINT32_T, ARGUMENT_AT(int, call->columns[0] - 1), comm);
    else if (is_known && flow == TO_ROOT)
        PMPI_Reduce(own, joined, words, MPI_UINT32_T, MPI_MAX,
                    ARGUMENT_AT(int, call->columns[0] - 1), comm);
    else if (is_known)
        (flow == UPWARDS ? PMPI_Scan : PMPI_Allreduce)(own, joined, words, MPI_UINT32_T, MPI_MAX,
                                                       comm);
    is_our_own = false;
    shmwin_check_enter();
    shmwin_clock_acquire(&shmwin_own_clock, (const shmwin_shared_clock *)joined);
    if (!is_known)
        shmwin_order_assume();
    shmwin_check_leave();
    return status;
}

#define COLLECTIVE(name, flow) \
    static int name(struct call *call) \
    { \
        return collective(call, flow); \
    }
COLLECTIVE(among_all, AMONG_ALL)
COLLECTIVE(from_root, FROM_ROOT)
COLLECTIVE(to_root, TO_ROOT)
COLLECTIVE(upwards, UPWARDS)

static void fence(void)
{
    shmwin_check_enter();
    shmwin_clock_fence(&shmwin_own_clock);
    shmwin_check_leave();
}

// One that makes an object. Programs rely on it for their first stores, without MPI_Win_sync.
static int construct(struct call *call)
{
    fence();
    int status = among_all(call);
    fence();
    return status;
}

#define ENTRY(name, count, handler, ...) \
    static int on_##name(LIST_##count(PARAMETER)) \
    { \
        struct call call = {CALL_##name, {__VA_ARGS__}, {LIST_##count(ARGUMENT)}, {0}}; \
        return is_our_own ? pass_on(&call) : handler(&call); \
    }
ALL_CALLS(ENTRY)

const struct shmwin_link *shmwin_check_link(bool is_wide)
{
#define ADDRESS(name, ...) (shmwin_any_function *)on_##name,
    static shmwin_any_function *const entries[] = {ALL_CALLS(ADDRESS)};
    static struct shmwin_link links[] = {
        {SHMWIN_VERSION, FIRST_WIDE, NULL, true, entries, next},
        {SHMWIN_VERSION, CALLS - FIRST_WIDE, NULL, true, entries + FIRST_WIDE, next + FIRST_WIDE}};
    links[is_wide].in_host = shmwin_host_library();
    return &links[is_wide];
}
