#include "osc_sm/tools/check/rma/operations.h"

#include "osc_sm/tools/check/accesses/polls.h"
#include "osc_sm/tools/check/sampling/sampling.h"
#include "osc_sm/tools/check/sampling/section.h"
#include "osc_sm/tools/journal/caller.h"
#include "osc_sm/windows/route/route.h"

#include <stdlib.h>

enum { LONGEST_FLAG = 16 };

// What a request needs of a flight. Its window may be gone by the time it is waited for.
struct receipt {
    uint64_t serial, ticket;
    int target;
};

static _Thread_local struct receipt last;

#define FOR_EACH_STRIP(strip, cursor, bytes) \
    for (size_t left = (bytes); left && ((strip) = shmwin_cursor_take(cursor, left), true); \
         left -= (strip).size * (strip).count)

static uint64_t first_key(const struct shmwin_flight *flight,
                          const struct shmwin_operation *operation)
{
    return flight->watched->targets[flight->target].key + (uint64_t)operation->touched.low;
}

static bool writes(const struct shmwin_operation *operation)
{
    return operation->call->action != SHMWIN_GET && operation->update.op != SHMWIN_NO_OP;
}

static size_t target_bytes(const struct shmwin_operation *operation)
{
    return operation->call->action == SHMWIN_FETCH_UPDATE ? operation->target.bytes
                                                          : operation->bytes;
}

// Such an operation is recorded after it has run, so that it acquires every write that it may have
// read.
static bool is_fetch_of_atomics(const struct shmwin_operation *operation)
{
    return operation->call->action > SHMWIN_UPDATE;
}

static bool is_one_element(const struct shmwin_operation *operation)
{
    return target_bytes(operation) == shmwin_type_size(operation->update.type);
}

static void touch_target(const struct shmwin_flight *flight,
                         const struct shmwin_operation *operation)
{
    enum shmwin_action action = operation->call->action;
    bool copies = shmwin_action_copies(action);
    struct shmwin_access access = shmwin_access_by_us(
        (copies ? SHMWIN_REMOTE_READ : SHMWIN_ATOMIC_READ) + writes(operation), flight->site);
    access.traits |= shmwin_polls_note_operation(writes(operation), target_bytes(operation));
    if (!copies || target_bytes(operation) <= LONGEST_FLAG)
        access.traits |= SHMWIN_MAY_BE_FLAG;
    if (!copies) {
        const struct shmwin_element *element = &shmwin_elements[operation->update.type];
        access.type = (uint8_t)operation->update.type;
        access.element = element->index_size ? 0 : element->size;
        access.observes = shmwin_action_fetches(action);
    }
    struct shmwin_buffer keys = operation->target;
    struct shmwin_span span = {0, 0};
    if (keys.plan) {
        span = keys.plan->span;
        shmwin_span_repeat(&span, keys.items, keys.plan->extent);
    }
    keys.address = first_key(flight, operation) - (uintptr_t)span.low;
    struct shmwin_cursor cursor;
    struct shmwin_strip strip;
    shmwin_buffer_cursor(&keys, 0, &cursor);
    FOR_EACH_STRIP(strip, &cursor, target_bytes(operation))
    shmwin_pending_on_target(flight, strip, access, shmwin_action_fetches(action));
}

static void uncover(struct shmwin_span span)
{
    if (shmwin_sampling_covers((uintptr_t)span.low, (size_t)(span.high - span.low)))
        shmwin_sampling_pause_for_operations();
}

static void touch_buffer(const struct shmwin_flight *flight, const struct shmwin_buffer *buffer,
                         size_t bytes, enum shmwin_touch kind)
{
    struct shmwin_cursor cursor;
    struct shmwin_strip strip;
    if (!buffer->bytes)
        return;
    shmwin_buffer_cursor(buffer, 0, &cursor);
    FOR_EACH_STRIP(strip, &cursor, shmwin_min(bytes, buffer->bytes))
    {
        uncover(shmwin_strip_span(strip));
        shmwin_pending_on_buffer(flight, strip, kind);
    }
}

// Programs fetch into the variable that has their operand, and every MPI lets them.
static void touch_buffers(const struct shmwin_flight *flight,
                          const struct shmwin_operation *operation)
{
    const struct shmwin_buffer *result = &operation->result;
    struct shmwin_buffer compare = {.address = (uintptr_t)operation->compare,
                                    .bytes = operation->compare ? operation->bytes : 0};
    if (!result->bytes || operation->origin.address != result->address)
        touch_buffer(flight, &operation->origin, operation->bytes, SHMWIN_BUFFER_READ);
    if (compare.address != result->address)
        touch_buffer(flight, &compare, operation->bytes, SHMWIN_BUFFER_READ);
    touch_buffer(flight, result, target_bytes(operation), SHMWIN_BUFFER_WRITE);
}

static void check_no_put(const struct shmwin_flight *flight,
                         const struct shmwin_operation *operation)
{
    const struct shmwin_watched *watched = flight->watched;
    enum shmwin_epoch epoch = shmwin_epoch_of(&watched->window->hot);
    unsigned edge =
        epoch == SHMWIN_EPOCH_START ? SHMWIN_EDGE_POST : SHMWIN_EDGE_FENCE + watched->fences % 2;
    uint32_t site = watched->notes[flight->target].no_put[edge];
    int target = watched->targets[flight->target].job_rank;
    if (!site || (epoch != SHMWIN_EPOCH_START && epoch != SHMWIN_EPOCH_FENCE))
        return;
    bool copies = shmwin_action_copies(operation->call->action);
    struct shmwin_finding finding = shmwin_finding_of(
        watched->record, SHMWIN_FALSE_NOPUT,
        (struct shmwin_party_to_race){target, site, SHMWIN_ASSERTION},
        shmwin_own_party(copies ? SHMWIN_REMOTE_WRITE : SHMWIN_ATOMIC_WRITE, flight->site));
    shmwin_finding_add(
        shmwin_finding_at(finding, target, operation->touched.low, operation->touched.high - 1));
}

// Any write may be the flag that somebody waits for. What is still pending is no part of our clock.
static void release_flag(const struct shmwin_flight *flight,
                         const struct shmwin_operation *operation)
{
    const struct shmwin_watched *watched = flight->watched;
    struct shmwin_clock *clock = shmwin_own_clock();
    bool is_atomic = operation->call->action != SHMWIN_PUT;
    if (is_atomic || operation->bytes <= LONGEST_FLAG)
        shmwin_clock_release(clock, shmwin_edge_of(watched, SHMWIN_EDGE_INBOUND, flight->target));
    if (is_atomic)
        shmwin_clock_release(clock, shmwin_edge_of(watched,
                                                   is_one_element(operation) ? SHMWIN_EDGE_WORDS
                                                                             : SHMWIN_EDGE_ARRAYS,
                                                   flight->target));
    if (is_atomic && is_one_element(operation))
        shmwin_clock_release(clock, shmwin_edge_of_word(watched, first_key(flight, operation)));
}

struct shmwin_flight shmwin_check_before_operation(struct shmwin_watched *watched,
                                                   const struct shmwin_operation *operation)
{
    static uint64_t tickets;
    struct shmwin_flight flight = {watched, operation->call->rank, shmwin_caller(), 0};
    shmwin_check_enter();
    flight.ticket = ++tickets;
    uncover(watched->bounds);
    if (!is_fetch_of_atomics(operation))
        touch_target(&flight, operation);
    touch_buffers(&flight, operation);
    if (writes(operation)) {
        check_no_put(&flight, operation);
        release_flag(&flight, operation);
    }
    shmwin_check_leave();
    last = (struct receipt){watched->serial, flight.ticket, flight.target};
    return flight;
}

void shmwin_check_after_operation(const struct shmwin_flight *flight,
                                  const struct shmwin_operation *operation)
{
    const struct shmwin_watched *watched = flight->watched;
    if (shmwin_action_fetches(operation->call->action))
        shmwin_complete_to(watched->window, flight->target, true);
    shmwin_check_enter();
    if (is_fetch_of_atomics(operation)) {
        touch_target(flight, operation);
        shmwin_clock_acquire(shmwin_own_clock(),
                             shmwin_edge_of(watched, SHMWIN_EDGE_ARRAYS, flight->target));
        shmwin_clock_acquire(shmwin_own_clock(),
                             is_one_element(operation)
                                 ? shmwin_edge_of_word(watched, first_key(flight, operation))
                                 : shmwin_edge_of(watched, SHMWIN_EDGE_WORDS, flight->target));
    }
    if (!watched->window->may_meet_devices)
        shmwin_pending_sum_up(flight);
    shmwin_check_leave();
}

static void end_operation(const struct receipt *receipt)
{
    struct shmwin_watched *watched;
    uint32_t site = shmwin_caller();
    shmwin_check_enter();
    shmwin_order_threads();
    shmwin_ending_site = site;
    LIST_FOREACH (watched, &shmwin_all_watched, link)
        if (watched->serial == receipt->serial)
            shmwin_pending_end(watched, receipt->target, true, receipt->ticket);
    shmwin_order_threads();
    shmwin_check_leave();
}

// MPI_Request_get_status calls only this one.
static int describe_status(void *receipt, MPI_Status *status)
{
    end_operation(receipt);
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    PMPI_Status_set_cancelled(status, false);
    return PMPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int end_request(void *receipt)
{
    end_operation(receipt);
    free(receipt);
    return MPI_SUCCESS;
}

static int ignore_cancel(void *receipt, int is_complete)
{
    (void)receipt, (void)is_complete;
    return MPI_SUCCESS;
}

MPI_Request shmwin_checked_request(void)
{
    MPI_Request request = shmwin_host_finished_request();
    struct receipt *receipt = malloc(sizeof *receipt);
    if (receipt) {
        *receipt = last;
        PMPI_Grequest_start(describe_status, end_request, ignore_cancel, receipt, &request);
        PMPI_Grequest_complete(request);
    }
    last = (struct receipt){0};
    return request;
}
