// Only the host's datatype engine can touch such a buffer. It moves the bytes straight to or from a
// mapped target, or else to or from a packed copy, which takes the usual routes.
#include "osc_sm/windows/layers/device_buffers.h"

#include "osc_sm/runtime/host/accelerator.h"
#include "osc_sm/runtime/host/datatype.h"
#include "osc_sm/windows/window/refusal.h"

#include <stdlib.h>

// A packed copy of a buffer.
struct stage {
    char *copy;
    alignas(max_align_t) char room[256];
};

static bool is_on_device(const struct shmwin_buffer *buffer, const struct shmwin_items *items)
{
    return buffer->bytes &&
           shmwin_host_is_on_device(
               (void *)((uintptr_t)items->address + (uintptr_t)shmwin_datatype_start(items->type)));
}

// These move all of the buffer.
static int pack(void *to, const struct shmwin_buffer *buffer, const struct shmwin_items *items)
{
    return buffer->plan ? shmwin_host_pack(to, items->address, items->count, items->type)
                        : shmwin_host_copy(to, (const void *)buffer->address, buffer->bytes);
}

static int unpack(const struct shmwin_buffer *buffer, const struct shmwin_items *items,
                  const void *from)
{
    return buffer->plan
               ? shmwin_host_unpack((void *)items->address, items->count, items->type, from)
               : shmwin_host_copy((void *)buffer->address, from, buffer->bytes);
}

static bool takes_one_step(const struct shmwin_operation *operation)
{
    return operation->route == &shmwin_direct_route &&
           shmwin_action_copies(operation->call->action) && !operation->target.plan &&
           operation->bytes == operation->origin.bytes + operation->result.bytes;
}

static int move_in_one_step(const struct shmwin_operation *operation)
{
    void *target = (void *)operation->target.address;
    return operation->call->action == SHMWIN_PUT
               ? pack(target, &operation->origin, &operation->call->origin)
               : unpack(&operation->result, &operation->call->result, target);
}

// Turns `buffer` into its copy, which gets the buffer's bytes if it `is_read`.
static int open_stage(struct stage *stage, struct shmwin_buffer *buffer,
                      const struct shmwin_items *items, bool is_read)
{
    const struct shmwin_buffer user = *buffer;
    stage->copy = user.bytes <= sizeof stage->room ? stage->room : malloc(user.bytes);
    if (!stage->copy)
        return MPI_ERR_NO_MEM;
    *buffer = (struct shmwin_buffer){.address = (uintptr_t)stage->copy, .bytes = user.bytes};
    return is_read ? pack(stage->copy, &user, items) : MPI_SUCCESS;
}

static void close_stage(struct stage *stage)
{
    if (stage->copy != stage->room)
        free(stage->copy);
}

static int operate_on_copies(struct shmwin_layer *layer, struct shmwin_operation *operation,
                             bool stages_origin, bool stages_result)
{
    const struct shmwin_call *call = operation->call;
    const struct shmwin_buffer user_result = operation->result;
    struct stage origin, result;
    origin.copy = result.copy = NULL;
    int status =
        stages_origin ? open_stage(&origin, &operation->origin, &call->origin, true) : MPI_SUCCESS;
    if (status == MPI_SUCCESS && stages_result) // the call may fill only a part of it
        status = open_stage(&result, &operation->result, &call->result,
                            user_result.bytes > operation->target.bytes);
    if (status == MPI_SUCCESS)
        status = shmwin_layers_operate(layer->below, operation);
    if (status == MPI_SUCCESS && stages_result) {
        shmwin_complete_to(call->window, call->rank, true);
        status = unpack(&user_result, &call->result, result.copy);
    }
    close_stage(&origin);
    close_stage(&result);
    return status;
}

static int operate(struct shmwin_layer *layer, struct shmwin_operation *operation)
{
    const struct shmwin_call *call = operation->call;
    if (!operation->route)
        return shmwin_layers_operate(layer->below, operation);
    bool origin = is_on_device(&operation->origin, &call->origin),
         result = is_on_device(&operation->result, &call->result);
    uint64_t compare;
    int status = MPI_SUCCESS;
    if (shmwin_host_is_on_device(call->compare)) {
        status = shmwin_host_copy(&compare, call->compare, operation->bytes);
        operation->compare = &compare;
    }
    if (status == MPI_SUCCESS)
        status = (origin || result) && takes_one_step(operation)
                     ? move_in_one_step(operation)
                     : operate_on_copies(layer, operation, origin, result);
    operation->compare = call->compare;
    if (status == MPI_SUCCESS)
        return status;
    return shmwin_refuse(
        call->window, call->name, status, "target %d: %zu bytes on a GPU cannot be copied%s",
        call->rank, operation->target.bytes,
        status == MPI_ERR_COUNT ? ": Open MPI packs less than 2 GiB at a time" : "");
}

static bool is_wanted(const struct shmwin_window *window)
{
    return window->may_meet_devices;
}

const struct shmwin_layer_class shmwin_device_layer = {
    .bytes = sizeof(struct shmwin_layer), .is_wanted = is_wanted, .operate = operate};
