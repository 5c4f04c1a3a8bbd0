#include "osc_sm/rma/update.h"

#include "osc_sm/datatype/operand.h"
#include "shmem/atomic/single.h"

// One call at work. A layout that it does not have is NULL, or the target's if they are alike.
struct work {
    const struct shmwin_call *call;
    struct shmwin_update update;
    const struct shmwin_typemap *target, *origin, *result;
};

static const char *name_of(const ompi_datatype_t *element)
{
    return element ? element->name : "several types";
}

static bool is_made_of(const struct shmwin_buffer *buffer, const struct shmwin_typemap *layout,
                       const struct work *work)
{
    if (!layout || !layout->bytes || buffer->type == work->call->target.type)
        return true;
    const ompi_datatype_t *element = shmwin_operand_element(buffer->type);
    return element && shmwin_operand_type(element) == work->update.type;
}

static int choose_type(struct work *work)
{
    const struct shmwin_call *call = work->call;
    const ompi_datatype_t *element = shmwin_operand_element(call->target.type);
    bool only_copies = work->update.op >= SHMWIN_REPLACE;
    bool allowed = element && shmwin_operand_allows(work->update.op, element);
    work->update.type = allowed ? shmwin_operand_type(element) : SHMWIN_U8;
    if (allowed && is_made_of(&call->origin, work->origin, work) &&
        is_made_of(&call->result, work->result, work))
        return MPI_SUCCESS;
    if (only_copies) {
        // Open MPI lets any mix of types be replaced. Whole elements of the target stay atomic.
        if (work->origin && work->origin->bytes % shmwin_type_size(work->update.type))
            work->update.type = SHMWIN_U8;
        return MPI_SUCCESS;
    }
    if (element && !allowed)
        return shmwin_refuse(call->window, call->name, MPI_ERR_OP, "%s is not defined on %s",
                             call->op->o_name, element->name);
    return shmwin_refuse(call->window, call->name, MPI_ERR_TYPE,
                         "all buffers must be made of one predefined type; the target's is of %s",
                         name_of(element));
}

static void *start_of(const struct shmwin_buffer *buffer, const struct shmwin_typemap *layout)
{
    return layout ? (void *)((uintptr_t)buffer->address + (uintptr_t)layout->span.low) : NULL;
}

static bool is_array(const struct shmwin_typemap *layout, size_t bytes)
{
    return !layout || (!layout->plan && layout->bytes >= bytes);
}

// False unless all sides are plain arrays.
static bool update_arrays(const struct work *work, uintptr_t target)
{
    size_t bytes = work->target->bytes, size = shmwin_type_size(work->update.type);
    if (size != shmwin_type_extent(work->update.type) || !is_array(work->target, bytes) ||
        !is_array(work->origin, bytes) || !is_array(work->result, bytes))
        return false;
    void *first = (void *)(target + (uintptr_t)work->target->span.low);
    const void *origin = start_of(&work->call->origin, work->origin);
    void *result = start_of(&work->call->result, work->result);
    if (bytes == size)
        shmwin_update_one(&work->update, first, origin, result);
    else
        shmwin_update_run(&work->update, first, origin, result, bytes / size);
    return true;
}

static void perform(const struct shmwin_target *target, struct shmwin_update update,
                    const struct shmwin_queue_job *job)
{
    update.op = job->op;
    if (target->queue)
        shmwin_queue_submit(target->queue, job);
    else if (job->bytes)
        shmwin_update_bulk(&update, job->target, job->operand, job->result, job->bytes);
}

static void update_cursors(const struct work *work, const struct shmwin_target *target)
{
    struct shmwin_cursor there, operand, result;
    struct shmwin_queue_job job = {.action = work->result ? SHMWIN_FETCH_UPDATE : SHMWIN_UPDATE,
                                   .op = work->update.op,
                                   .type = work->update.type,
                                   .target = &there,
                                   .operand = &operand,
                                   .result = work->result ? &result : NULL,
                                   .bytes = work->origin ? work->origin->bytes : 0};
    shmwin_typemap_cursor(work->target, target->address, &there);
    if (work->origin)
        shmwin_typemap_cursor(work->origin, (uintptr_t)work->call->origin.address, &operand);
    if (work->result)
        shmwin_typemap_cursor(work->result, (uintptr_t)work->call->result.address, &result);
    perform(target, work->update, &job);

    // What a short origin leaves of the target is still fetched.
    job.op = SHMWIN_NO_OP;
    job.bytes = work->target->bytes - job.bytes;
    if (work->result && job.bytes)
        perform(target, work->update, &job);
}

static void close_in_order(struct shmwin_target *target, const struct shmwin_call *call)
{
    if (target->queue && target->has_shortcut)
        shmwin_queue_flush(target->queue->stripes, target->queue, false);
    shmwin_target_close(target, call);
}

static int update_between(struct work *work)
{
    const struct shmwin_call *call = work->call;
    size_t bytes = work->target->bytes;
    if (work->origin && work->origin->bytes > bytes)
        return shmwin_refuse_truncation(call, "origin", work->origin->bytes, "target", bytes);
    if (work->result && work->result->bytes < bytes)
        return shmwin_refuse_truncation(call, "target", bytes, "result", work->result->bytes);
    if (!bytes || !(work->result || work->origin->bytes))
        return MPI_SUCCESS;
    struct shmwin_target target;
    int status = choose_type(work);
    if (status == MPI_SUCCESS)
        status = shmwin_target_open(&target, call, work->target);
    if (status != MPI_SUCCESS)
        return status;
    work->update.key_bias = target.key_bias;
    if (target.queue || !update_arrays(work, target.address))
        update_cursors(work, &target);
    close_in_order(&target, call);
    return MPI_SUCCESS;
}

static int open_unless_alike(const struct work *work, const struct shmwin_buffer *buffer,
                             struct shmwin_typemap *storage, const struct shmwin_typemap **layout)
{
    const struct shmwin_buffer *target = &work->call->target;
    bool alike = buffer->type == target->type && buffer->count == target->count;
    *layout = alike ? work->target : storage;
    return alike ? MPI_SUCCESS : shmwin_open_typemap(work->call, buffer, storage);
}

// Open MPI's bindings check neither a result buffer nor the op of MPI_Fetch_and_op.
static int check_arguments(const struct shmwin_call *call, bool fetches)
{
    const struct shmwin_buffer *result = &call->result;
    enum shmwin_op op = call->op ? shmwin_operand_op(call->op) : SHMWIN_OPS;
    if (op == SHMWIN_OPS || (op == SHMWIN_NO_OP && !fetches))
        return shmwin_refuse(call->window, call->name, MPI_ERR_OP,
                             "the op must be a predefined one%s", fetches ? "" : " but MPI_NO_OP");
    if (fetches && result->count < 0)
        return shmwin_refuse(call->window, call->name, MPI_ERR_COUNT, "the result count is %d",
                             result->count);
    if (fetches && (!result->type || result->type == MPI_DATATYPE_NULL ||
                    !ompi_datatype_is_committed(result->type)))
        return shmwin_refuse(call->window, call->name, MPI_ERR_TYPE,
                             "the result datatype is null or not committed");
    return shmwin_check_epoch(call);
}

int shmwin_update(const struct shmwin_call *call, bool fetches)
{
    int status = check_arguments(call, fetches);
    if (status != MPI_SUCCESS)
        return status;
    struct shmwin_typemap target, origin, result;
    struct work work = {
        .call = call,
        .update = {.op = shmwin_operand_op(call->op), .stripes = &call->window->stripes},
        .target = &target};
    status = shmwin_open_typemap(call, &call->target, &target);
    if (status == MPI_SUCCESS && (work.update.op != SHMWIN_NO_OP || !fetches))
        status = open_unless_alike(&work, &call->origin, &origin, &work.origin);
    if (status == MPI_SUCCESS && fetches)
        status = open_unless_alike(&work, &call->result, &result, &work.result);
    if (status == MPI_SUCCESS)
        status = update_between(&work);
    return status;
}

static void swap_remotely(const struct shmwin_call *call, const struct shmwin_target *target,
                          enum shmwin_type type, const void *compare)
{
    size_t size = shmwin_type_size(type);
    char operands[2 * sizeof(uint64_t)];
    memcpy(operands, compare, size);
    memcpy(operands + size, call->origin.address, size);
    struct shmwin_cursor there, operand, result;
    shmwin_cursor_run(&there, target->address, size);
    shmwin_cursor_run(&operand, (uintptr_t)operands, 2 * size);
    shmwin_cursor_run(&result, (uintptr_t)call->result.address, size);
    struct shmwin_queue_job job = {SHMWIN_SWAP, SHMWIN_REPLACE, type, &there,
                                   &operand,    &result,        size};
    shmwin_queue_submit(target->queue, &job);
}

int shmwin_swap(const struct shmwin_call *call, const void *compare)
{
    if (!shmwin_operand_swappable(call->target.type))
        return shmwin_refuse(call->window, call->name, MPI_ERR_TYPE,
                             "the datatype must be a predefined integer, logical or byte");
    struct shmwin_update update = {.type = shmwin_operand_type(call->target.type),
                                   .stripes = &call->window->stripes};
    struct shmwin_typemap layout;
    struct shmwin_target target;
    int status = shmwin_check_epoch(call);
    if (status == MPI_SUCCESS)
        status = shmwin_open_typemap(call, &call->target, &layout);
    if (status == MPI_SUCCESS)
        status = shmwin_target_open(&target, call, &layout);
    if (status != MPI_SUCCESS)
        return status;
    update.key_bias = target.key_bias;
    if (target.queue)
        swap_remotely(call, &target, update.type, compare);
    else
        shmwin_swap_one(&update, (void *)target.address, compare, call->origin.address,
                        (void *)call->result.address);
    close_in_order(&target, call);
    return MPI_SUCCESS;
}
