// Messages to a peer's private memory.
#include "osc_sm/windows/route/queued.h"

#include "osc_sm/windows/route/large.h"
#include "osc_sm/windows/route/work.h"

static const struct shmwin_exposure *exposure_of(const struct shmwin_operation *operation)
{
    return &operation->call->window->exposures[operation->call->rank];
}

static enum shmwin_defer defer_of(const struct shmwin_window *window)
{
    return window->hints.of[SHMWIN_HINT_DEFER];
}

// On stock Open MPI a local flush completes puts too, and programs count on that.
void shmwin_complete_queued(struct shmwin_window *window, int rank, bool results_only)
{
    if (rank == window->rank)
        shmwin_queue_progress(); // the caller may be polling its own memory
    else
        shmwin_queue_flush(&window->hot.stripes,
                           rank == SHMWIN_ALL_TARGETS ? NULL : &window->exposures[rank].queue,
                           results_only && defer_of(window) != SHMWIN_DEFER_NONE);
}

// Whether the operation must be complete when its call returns. By default all must, because
// programs that forget a flush work on stock Open MPI.
SHMWIN_INLINE bool is_due(const struct shmwin_window *window, enum shmwin_action action)
{
    enum shmwin_defer defer = defer_of(window);
    return defer == SHMWIN_DEFER_NONE ||
           (defer == SHMWIN_DEFER_WRITES && shmwin_action_fetches(action));
}

// Where Linux denies process_vm_*, stock does not wait for the target, but delivers an operation
// ahead of the origin's later messages.
SHMWIN_INLINE void complete_if_due(struct shmwin_window *window, int rank,
                                   enum shmwin_action action)
{
    const struct shmwin_queue *queue = &window->exposures[rank].queue;
    if (!shmwin_has_epoch(window, rank))
        shmwin_complete_queued(window, rank, false);
    else if (is_due(window, action) && !shmwin_queue_try_complete(queue) &&
             defer_of(window) == SHMWIN_DEFER_NONE)
        shmwin_queue_urge(queue);
}

static void complete_unless_deferred(const struct shmwin_operation *operation)
{
    complete_if_due(operation->call->window, operation->call->rank, operation->call->action);
}

static void submit(const struct shmwin_operation *operation, const struct shmwin_queue_work *work)
{
    struct shmwin_queue_work own = *work;
    own.is_due = is_due(operation->call->window, work->action);
    shmwin_queue_submit(&exposure_of(operation)->queue, &own);
}

static int resolve_queued(struct shmwin_operation *operation)
{
    operation->target.address += exposure_of(operation)->region.base;
    return MPI_SUCCESS;
}

void shmwin_copy_queued(struct shmwin_window *window, int rank, bool puts, uintptr_t here,
                        uintptr_t there, size_t bytes)
{
    const struct shmwin_queue *queue = &window->exposures[rank].queue;
    enum shmwin_action action = puts ? SHMWIN_PUT : SHMWIN_GET;
    if (!is_due(window, action))
        shmwin_queue_copy(queue, puts, here, there, bytes);
    else if (shmwin_queue_copy_now(queue, puts, here, there, bytes))
        return;
    complete_if_due(window, rank, action);
}

static void move_queued(const struct shmwin_operation *operation)
{
    const struct shmwin_call *call = operation->call;
    bool puts = call->action == SHMWIN_PUT;
    const struct shmwin_buffer *own = puts ? &operation->origin : &operation->result;
    if (shmwin_try_large_queued(operation)) {
        complete_unless_deferred(operation);
    } else if (own->plan || operation->target.plan) {
        shmwin_for_each_work(operation, submit);
        complete_unless_deferred(operation);
    } else {
        shmwin_copy_queued(call->window, call->rank, puts, own->address, operation->target.address,
                           operation->bytes);
    }
}

static void update_queued(const struct shmwin_operation *operation)
{
    shmwin_for_each_work(operation, submit);
    complete_unless_deferred(operation);
}

const struct shmwin_route shmwin_queued_route = {resolve_queued, move_queued, update_queued,
                                                 shmwin_complete_queued};

static void shift_to_mapping(struct shmwin_operation *operation,
                             const struct shmwin_mapped_span *mapping)
{
    uintptr_t shift = (uintptr_t)mapping->at - mapping->start;
    operation->target.address += shift;
    operation->update.key_bias = exposure_of(operation)->queue.key_bias - shift;
    operation->route = &shmwin_direct_route;
}

void shmwin_resolve_mapped(struct shmwin_operation *operation, uintptr_t base,
                           struct shmwin_mapped_span mapping)
{
    struct shmwin_span mapped = {(ptrdiff_t)(mapping.start - base),
                                 (ptrdiff_t)(mapping.end - base)};
    operation->target.address += base;
    if (mapping.at && shmwin_span_holds(mapped, operation->touched)) {
        shift_to_mapping(operation, &mapping);
    } else {
        operation->mapping = mapping;
        operation->route = &shmwin_split_route;
    }
}

static int resolve_split(struct shmwin_operation *operation)
{
    const struct shmwin_exposure *exposure = exposure_of(operation);
    shmwin_resolve_mapped(operation, exposure->region.base,
                          shmwin_mapping_of(&exposure->region, &exposure->view));
    return MPI_SUCCESS;
}

// Of a run in a remapped region, only the partial pages at the ends need the queue.
static void move_split(const struct shmwin_operation *operation)
{
    bool puts = operation->call->action == SHMWIN_PUT;
    const struct shmwin_buffer *own = puts ? &operation->origin : &operation->result;
    const struct shmwin_mapped_span *mapping = &operation->mapping;
    uintptr_t there = operation->target.address, there_end = there + operation->bytes;
    uintptr_t start = shmwin_max(there, mapping->start), end = shmwin_min(there_end, mapping->end);
    if (own->plan || operation->target.plan || !mapping->at || start >= end) {
        move_queued(operation);
        return;
    }
    const struct shmwin_queue *queue = &exposure_of(operation)->queue;
    shmwin_queue_copy(queue, puts, own->address, there, start - there);
    shmwin_queue_copy(queue, puts, own->address + (end - there), end, there_end - end);
    struct shmwin_operation middle = *operation;
    middle.bytes = end - start;
    middle.origin = middle.result =
        (struct shmwin_buffer){.address = own->address + (start - there), .bytes = middle.bytes};
    middle.target = (struct shmwin_buffer){.address = start, .bytes = middle.bytes};
    shift_to_mapping(&middle, mapping);
    shmwin_perform(&middle);
    complete_unless_deferred(operation);
}

// A later accumulate may reach some of these bytes directly, and must not overtake this one.
static void update_split(const struct shmwin_operation *operation)
{
    shmwin_for_each_work(operation, submit);
    shmwin_complete_queued(operation->call->window, operation->call->rank, false);
}

const struct shmwin_route shmwin_split_route = {resolve_split, move_split, update_split,
                                                shmwin_complete_queued};
