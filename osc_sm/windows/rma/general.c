#include "osc_sm/windows/rma/general.h"

#include "osc_sm/runtime/datatype/typemap.h"
#include "osc_sm/windows/rma/element.h"
#include "osc_sm/windows/route/route.h"
#include "osc_sm/windows/sync/progress.h"
#include "osc_sm/windows/window/refusal.h"

// They hold the plans that an operation's buffers point to.
struct typemaps {
    struct shmwin_typemap target, origin, result;
};

SHMWIN_COLD static int refuse_items(const struct shmwin_call *call,
                                    const struct shmwin_items *items, int status)
{
    return shmwin_refuse(call->window, call->name, status, "target %d: %td items of a datatype %s",
                         call->rank, (ptrdiff_t)items->count,
                         status == MPI_ERR_NO_MEM ? "need a plan, and there is no memory for it"
                                                  : "span more than an address space");
}

// A buffer with the target's datatype and count shares the target's plan.
SHMWIN_INLINE int describe_own(const struct shmwin_call *call, const struct shmwin_items *items,
                               const struct shmwin_typemap *target, struct shmwin_typemap *storage,
                               struct shmwin_buffer *buffer)
{
    bool alike = items->type == call->target.type && items->count == call->target.count;
    int status = alike ? MPI_SUCCESS : shmwin_typemap_init(storage, items->type, items->count);
    if (status != MPI_SUCCESS)
        return refuse_items(call, items, status);
    *buffer =
        shmwin_buffer_shifted(alike ? target->buffer : storage->buffer, (uintptr_t)items->address);
    return MPI_SUCCESS;
}

static int describe(struct shmwin_operation *operation, struct typemaps *typemaps)
{
    const struct shmwin_call *call = operation->call;
    int status = shmwin_typemap_init(&typemaps->target, call->target.type, call->target.count);
    if (status != MPI_SUCCESS)
        return refuse_items(call, &call->target, status);
    operation->target = typemaps->target.buffer;
    if (call->action != SHMWIN_GET && call->op != MPI_NO_OP)
        status = describe_own(call, &call->origin, &typemaps->target, &typemaps->origin,
                              &operation->origin);
    if (status == MPI_SUCCESS && shmwin_action_fetches(call->action))
        status = describe_own(call, &call->result, &typemaps->target, &typemaps->result,
                              &operation->result);
    return status;
}

SHMWIN_COLD static int refuse_truncation(const struct shmwin_call *call, const char *from,
                                         size_t bytes, const char *to, size_t room,
                                         const char *remedy)
{
    return shmwin_refuse(call->window, call->name, MPI_ERR_TRUNCATE,
                         "target %d: the %s buffer has %zu bytes, but the %s buffer only %zu%s",
                         call->rank, from, bytes, to, room, remedy);
}

SHMWIN_COLD static int refuse_overflow(const struct shmwin_call *call, size_t bytes)
{
    return shmwin_refuse(call->window, call->name, MPI_ERR_RMA_RANGE,
                         "%zu bytes at displacement %td in units of %td on target %d are beyond "
                         "any address; it has %zu bytes",
                         bytes, call->disp, call->window->targets[call->rank].disp_unit, call->rank,
                         call->window->parts[call->rank].bytes);
}

// Stock's accumulates go by the target's size in memory that the program has brought, and where its
// network component updates a single word.
static bool goes_by_origin(const struct shmwin_operation *operation)
{
    const struct shmwin_call *call = operation->call;
    int flavor = call->window->flavor;
    if (shmwin_action_copies(call->action))
        return true;
    if (!shmwin_flavor_allocates(flavor))
        return false;
    if (call->action != SHMWIN_UPDATE)
        return operation->result.bytes >= operation->origin.bytes;
    return flavor == MPI_WIN_FLAVOR_SHARED || SHMWIN_HOST_ALLOCATES_AS_SHARED ||
           call->target.count > 1 || operation->target.bytes > sizeof(uint64_t);
}

// For data that is longer than the buffer that it goes to. If both are contiguous, stock Open MPI
// refuses only puts and gets in a shared window. Programs rely on that, so we do the same and warn.
SHMWIN_COLD static int refuse_or_do_as_stock(struct shmwin_operation *operation,
                                             struct shmwin_span *span)
{
    static atomic_flag has_warned;
    const struct shmwin_call *call = operation->call;
    bool gets = call->action == SHMWIN_GET;
    const struct shmwin_buffer *own = gets ? &operation->result : &operation->origin;
    struct shmwin_buffer *target = &operation->target;
    if (call->window->hints.of[SHMWIN_HINT_CHECK] == SHMWIN_CHECK_STRICT ||
        (call->window->flavor == MPI_WIN_FLAVOR_SHARED && shmwin_action_copies(call->action)) ||
        own->plan || target->plan)
        return gets ? refuse_truncation(call, "target", target->bytes, "origin", own->bytes,
                                        SHMWIN_UNLESS_UNCHECKED)
                    : refuse_truncation(call, "origin", own->bytes, "target", target->bytes,
                                        SHMWIN_UNLESS_UNCHECKED);
    size_t moved = goes_by_origin(operation) ? own->bytes : target->bytes;
    if (!atomic_flag_test_and_set(&has_warned))
        shmwin_refuse(call->window, call->name, MPI_SUCCESS,
                      "warning: target %d: the origin buffer has %zu bytes and the target buffer "
                      "%zu; %zu are used, and osc_shmwin_check=strict makes this an error",
                      call->rank, own->bytes, target->bytes, moved);
    target->bytes = moved;
    return __builtin_add_overflow(span->low, moved, &span->high) ? refuse_overflow(call, moved)
                                                                 : MPI_SUCCESS;
}

// `span` is that of the target's datatype. With checks off, what does not fit is left out.
static int fit_sizes(struct shmwin_operation *operation, struct shmwin_span *span)
{
    const struct shmwin_call *call = operation->call;
    size_t origin = operation->origin.bytes, result = operation->result.bytes;
    bool fits = call->action == SHMWIN_GET ? operation->target.bytes <= result
                                           : origin <= operation->target.bytes;
    int status = fits || !shmwin_window_checks(call->window)
                     ? MPI_SUCCESS
                     : refuse_or_do_as_stock(operation, span);
    if (status != MPI_SUCCESS)
        return status;
    size_t target = operation->target.bytes;
    if (call->action == SHMWIN_FETCH_UPDATE && target > result)
        return refuse_truncation(call, "target", target, "result", result, "");
    operation->bytes = shmwin_min(call->action == SHMWIN_GET ? result : origin, target);
    return MPI_SUCCESS;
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

// `span` is that of the target's datatype.
static int locate(struct shmwin_operation *operation, struct shmwin_span span)
{
    const struct shmwin_call *call = operation->call;
    const struct shmwin_target *target = &call->window->targets[call->rank];
    struct shmwin_span *touched = &operation->touched,
                       valid = call->window->parts[call->rank].valid;
    ptrdiff_t offset;
    if (__builtin_mul_overflow(call->disp, target->disp_unit, &offset) ||
        __builtin_add_overflow(offset, span.low, &touched->low) ||
        __builtin_add_overflow(offset, span.high, &touched->high))
        return refuse_overflow(call, operation->target.bytes);
    if (!shmwin_span_holds(valid, *touched) && shmwin_window_checks(call->window))
        return refuse_range(call, *touched, valid);
    operation->target.address += (uintptr_t)offset;
    operation->route = target->route;
    return target->route->resolve(operation);
}

// NULL is also MPI_BOTTOM, which is fine with a datatype of absolute addresses. No memory lies in
// the first page.
static bool is_at_null(const struct shmwin_buffer *buffer)
{
    enum { LEAST_PAGE = 4096 };
    return buffer->bytes &&
           buffer->address + (uintptr_t)(buffer->plan ? buffer->plan->span.low : 0) < LEAST_PAGE;
}

SHMWIN_COLD static int refuse_null(const struct shmwin_call *call, bool is_result)
{
    return shmwin_refuse(call->window, call->name, MPI_ERR_BUFFER,
                         "target %d: the %s buffer is NULL", call->rank,
                         is_result && call->action != SHMWIN_GET ? "result" : "origin");
}

static int prepare(struct shmwin_operation *operation, struct typemaps *typemaps)
{
    const struct shmwin_call *call = operation->call;
    bool updates = !shmwin_action_copies(call->action);
    int status = updates ? shmwin_check_update(call) : MPI_SUCCESS;
    if (status == MPI_SUCCESS && !shmwin_has_epoch(call->window, call->rank))
        status = shmwin_break_rule(call->window, call->name, SHMWIN_RULE_ACCESS, call->rank);
    if (status == MPI_SUCCESS)
        status = describe(operation, typemaps);
    if (status == MPI_SUCCESS)
        status = fit_sizes(operation, &typemaps->target.span);
    if (status != MPI_SUCCESS ||
        !(call->action == SHMWIN_FETCH_UPDATE ? operation->target.bytes : operation->bytes))
        return status;
    if (is_at_null(&operation->origin) || is_at_null(&operation->result))
        return refuse_null(call, is_at_null(&operation->result));
    if (updates)
        status = shmwin_choose_element(operation);
    return status == MPI_SUCCESS ? locate(operation, typemaps->target.span) : status;
}

int shmwin_issue(const struct shmwin_call *call)
{
    struct shmwin_hot *hot = &call->window->hot;
    struct typemaps typemaps;
    struct shmwin_operation operation = {.call = call,
                                         .compare = call->compare,
                                         .update = {SHMWIN_REPLACE, SHMWIN_U8, &hot->stripes, 0}};
    int status = prepare(&operation, &typemaps);
    if (status == MPI_SUCCESS) {
        if (operation.route && shmwin_epoch_of(hot) == SHMWIN_EPOCH_AFTER_FENCE)
            shmwin_set_epoch(hot, SHMWIN_EPOCH_FENCE);
        status = call->window->operate(&operation);
    }
    if (operation.view.at)
        shmwin_view_close(&operation.view);
    return status;
}

int shmwin_check_request(const struct shmwin_call *call, MPI_Request *request)
{
    const struct shmwin_window *window = call->window;
    if (!request)
        return shmwin_refuse(window, call->name, MPI_ERR_REQUEST, "the request's address is NULL");
    if (!shmwin_is_locked(&window->hot, &window->targets[call->rank]))
        return shmwin_break_rule(window, call->name, SHMWIN_RULE_REQUEST, call->rank);
    return MPI_SUCCESS;
}

int shmwin_finish_request(const struct shmwin_call *call, int status, MPI_Request *request)
{
    if (status != MPI_SUCCESS)
        return status;
    if (shmwin_action_fetches(call->action)) // a local completion waits only for results
        shmwin_complete_to(call->window, call->rank, true);
    atomic_thread_fence(memory_order_acquire); // as in a local flush
    *request = call->window->make_request();
    return shmwin_progress_sometimes(&call->window->hot);
}
