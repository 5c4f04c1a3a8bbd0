#include "osc_sm/route/route.h"

#include "osc_sm/route/dynamic.h"
#include "osc_sm/sync/progress.h"

static bool has_epoch(const struct shmwin_window *window, int rank)
{
    return shmwin_may_access(window, &window->peers[rank]) ||
           shmwin_epoch_of(window) == SHMWIN_EPOCH_AFTER_FENCE;
}

int shmwin_check_epoch(const struct shmwin_call *call)
{
    return has_epoch(call->window, call->rank)
               ? MPI_SUCCESS
               : shmwin_break_rule(call->window, call->name, SHMWIN_RULE_ACCESS, call->rank);
}

void shmwin_finish_queued(struct shmwin_window *window, int rank, bool fetches)
{
    const struct shmwin_queue *queue = &window->exposures[rank].queue;
    enum shmwin_defer defer = window->hints.of[SHMWIN_HINT_DEFER];
    // Programs that forget a flush get their results on stock Open MPI.
    if (defer == SHMWIN_DEFER_NONE || !has_epoch(window, rank) ||
        (fetches && defer == SHMWIN_DEFER_WRITES && shmwin_queue_is_independent(queue)))
        shmwin_queue_flush(&window->stripes, queue, false);
}

int shmwin_open_typemap(const struct shmwin_call *call, const struct shmwin_buffer *buffer,
                        struct shmwin_typemap *layout)
{
    int status = shmwin_typemap_open(layout, buffer->type, (size_t)buffer->count);
    if (SHMWIN_LIKELY(status == MPI_SUCCESS))
        return status;
    return shmwin_refuse(call->window, call->name, status, "target %d: %d items of a datatype %s",
                         call->rank, buffer->count,
                         status == MPI_ERR_NO_MEM ? "need a plan, and there is no memory for it"
                                                  : "span more than an address space");
}

int shmwin_refuse_truncation(const struct shmwin_call *call, const char *from, size_t bytes,
                             const char *to, size_t room)
{
    return shmwin_refuse(call->window, call->name, MPI_ERR_TRUNCATE,
                         "target %d: the %s buffer has %zu bytes, but the %s buffer only %zu",
                         call->rank, from, bytes, to, room);
}

SHMWIN_COLD static int refuse_overflow(const struct shmwin_call *call, size_t bytes)
{
    const struct shmwin_peer *peer = &call->window->peers[call->rank];
    return shmwin_refuse(call->window, call->name, MPI_ERR_RMA_RANGE,
                         "%zu bytes at displacement %td in units of %td on target %d are beyond "
                         "any address; it has %zu bytes",
                         bytes, call->disp, peer->disp_unit, call->rank, peer->bytes);
}

SHMWIN_COLD static int refuse_range(const struct shmwin_call *call, struct shmwin_span touched,
                                    struct shmwin_span valid)
{
    return shmwin_refuse(call->window, call->name, MPI_ERR_RMA_RANGE,
                         "%zu bytes at offset %td on target %d are outside the window, whose "
                         "offsets there go from %td to %td" SHMWIN_UNLESS_UNCHECKED,
                         (size_t)touched.high - (size_t)touched.low, touched.low, call->rank,
                         valid.low, valid.high);
}

static bool contains(struct shmwin_span outer, struct shmwin_span inner)
{
    return outer.low <= inner.low && inner.high <= outer.high;
}

// `touched` and the region's place are in the peer's addresses, like `address`.
static void route_exposed(struct shmwin_target *target, const struct shmwin_call *call,
                          const struct shmwin_mapped *mapping, uintptr_t address,
                          struct shmwin_span touched)
{
    const struct shmwin_queue *queue = &call->window->exposures[call->rank].queue;
    struct shmwin_span mapped = {(ptrdiff_t)mapping->start, (ptrdiff_t)mapping->end};
    bool is_own = call->rank == call->window->rank;
    if (is_own || (mapping->at && contains(mapped, touched))) {
        uintptr_t shift = is_own ? 0 : (uintptr_t)mapping->at - mapping->start;
        target->address = address + shift;
        target->key_bias = queue->key_bias - shift;
        return;
    }
    shmwin_window_count(call->window, SHMWIN_QUEUED_CALLS, 1);
    target->address = address;
    target->queue = queue;
    target->start = mapping->start;
    target->end = mapping->end;
    target->mapped = mapping->at;
    target->has_shortcut |= mapping->at != NULL;
}

static int open_dynamic(struct shmwin_target *target, const struct shmwin_call *call,
                        const struct shmwin_typemap *layout, struct shmwin_span touched)
{
    struct shmwin_mapped mapping = {0};
    if (!shmwin_dynamic_find(call->window, call->rank, touched, &mapping, &target->view)) {
        int status = shmwin_dynamic_check_blocks(call, layout);
        if (status != MPI_SUCCESS)
            return status;
        target->has_shortcut = true;
    }
    target->has_shortcut |= mapping.start != mapping.end; // the next look-up may manage to map it
    route_exposed(target, call, &mapping, (uintptr_t)call->disp, touched);
    return MPI_SUCCESS;
}

static int open_fixed(struct shmwin_target *target, const struct shmwin_call *call,
                      ptrdiff_t offset, struct shmwin_span touched)
{
    const struct shmwin_window *window = call->window;
    const struct shmwin_peer *peer = &window->peers[call->rank];
    struct shmwin_span valid = {0, (ptrdiff_t)peer->bytes};
    if (window->contiguous)
        valid = (struct shmwin_span){peer->first, peer->first + (ptrdiff_t)peer->reach};
    if (!contains(valid, touched) && shmwin_window_checks(window))
        return refuse_range(call, touched, valid);
    if (!window->exposures) {
        target->address = peer->address + (uintptr_t)offset;
        target->key_bias = peer->key - peer->address;
        return MPI_SUCCESS;
    }
    const struct shmwin_exposure *exposure = &window->exposures[call->rank];
    uintptr_t base = exposure->region.base;
    struct shmwin_mapped mapping = shmwin_mapped_of(&exposure->region, &exposure->view);
    touched.low = (ptrdiff_t)(base + (uintptr_t)touched.low);
    touched.high = (ptrdiff_t)(base + (uintptr_t)touched.high);
    route_exposed(target, call, &mapping, base + (uintptr_t)offset, touched);
    return MPI_SUCCESS;
}

int shmwin_target_open(struct shmwin_target *target, const struct shmwin_call *call,
                       const struct shmwin_typemap *layout)
{
    struct shmwin_window *window = call->window;
    ptrdiff_t offset;
    struct shmwin_span touched;
    if (__builtin_mul_overflow(call->disp, window->peers[call->rank].disp_unit, &offset) ||
        __builtin_add_overflow(offset, layout->span.low, &touched.low) ||
        __builtin_add_overflow(offset, layout->span.high, &touched.high))
        return refuse_overflow(call, layout->bytes);
    target->queue = NULL;
    target->has_shortcut = false;
    target->view.at = NULL;
    int status = window->regions ? open_dynamic(target, call, layout, touched)
                                 : open_fixed(target, call, offset, touched);
    if (status == MPI_SUCCESS && shmwin_epoch_of(window) == SHMWIN_EPOCH_AFTER_FENCE)
        shmwin_set_epoch(window, SHMWIN_EPOCH_FENCE);
    return status;
}

int shmwin_check_request(const struct shmwin_call *call, ompi_request_t **request)
{
    struct shmwin_window *window = call->window;
    if (!request)
        return shmwin_refuse(window, call->name, MPI_ERR_REQUEST, "the request's address is NULL");
    if (!shmwin_is_locked(window, &window->peers[call->rank]))
        return shmwin_break_rule(window, call->name, SHMWIN_RULE_REQUEST, call->rank);
    return MPI_SUCCESS;
}

int shmwin_finish_request(const struct shmwin_call *call, int status, ompi_request_t **request)
{
    if (status != MPI_SUCCESS)
        return status;
    if (call->result.type) // a local completion waits only for results
        shmwin_complete_to(call->window, call->rank, true);
    atomic_thread_fence(memory_order_acquire); // as in a local flush
    *request = &ompi_request_empty;
    return shmwin_progress_sometimes(call->window);
}
