#include "osc_sm/windows/rma/element.h"

#include "osc_sm/runtime/datatype/operand.h"
#include "osc_sm/windows/window/refusal.h"

static int refuse(const struct shmwin_call *call, int error_class, const char *reason)
{
    return shmwin_refuse(call->window, call->name, error_class, "%s", reason);
}

// Open MPI's shared windows compare any type bit by bit, and programs add doubles that way.
static bool may_swap(const struct shmwin_call *call)
{
    MPI_Datatype type = call->target.type;
    if (!shmwin_datatype_is_predefined(type))
        return false;
    struct shmwin_operand operand = shmwin_operand_of(type);
    return operand.ops & SHMWIN_SWAPPABLE_OPS ||
           (operand.ops && shmwin_type_is_word(operand.type) &&
            call->window->hints.of[SHMWIN_HINT_CHECK] != SHMWIN_CHECK_STRICT);
}

int shmwin_check_update(const struct shmwin_call *call)
{
    if (call->action == SHMWIN_SWAP)
        return may_swap(call)
                   ? MPI_SUCCESS
                   : refuse(call, MPI_ERR_TYPE,
                            "the datatype must be a predefined integer, logical or byte");
    enum shmwin_op op = shmwin_operand_op(call->op);
    if (call->action == SHMWIN_UPDATE)
        return op == SHMWIN_OPS || op == SHMWIN_NO_OP
                   ? refuse(call, MPI_ERR_OP, "the op must be a predefined one but MPI_NO_OP")
                   : MPI_SUCCESS;
    if (op == SHMWIN_OPS)
        return refuse(call, MPI_ERR_OP, "the op must be a predefined one");
    if (call->result.count > PTRDIFF_MAX)
        return shmwin_refuse(call->window, call->name, MPI_ERR_COUNT, "the result count is %td",
                             (ptrdiff_t)call->result.count);
    if (!shmwin_datatype_is_usable(call->result.type))
        return refuse(call, MPI_ERR_TYPE, "the result datatype is null or not committed");
    return MPI_SUCCESS;
}

static bool is_like_target(const struct shmwin_operation *operation,
                           const struct shmwin_buffer *buffer, MPI_Datatype type)
{
    if (!buffer->bytes || type == operation->call->target.type)
        return true;
    struct shmwin_operand operand = shmwin_operand_of(type);
    return operand.ops && operand.type == operation->update.type;
}

SHMWIN_COLD static int refuse_element(const struct shmwin_call *call, bool is_allowed)
{
    MPI_Datatype element = shmwin_datatype_element(call->target.type);
    if (element && !is_allowed)
        return shmwin_refuse(call->window, call->name, MPI_ERR_OP, "%s is not defined on %s",
                             shmwin_op_name(call->op), shmwin_datatype_name(element));
    return shmwin_refuse(call->window, call->name, MPI_ERR_TYPE,
                         "all buffers must be made of one predefined type; the target's is of %s",
                         element ? shmwin_datatype_name(element) : "several types");
}

int shmwin_choose_element(struct shmwin_operation *operation)
{
    const struct shmwin_call *call = operation->call;
    struct shmwin_update *update = &operation->update;
    struct shmwin_operand operand = shmwin_operand_of(call->target.type);
    if (call->action != SHMWIN_SWAP)
        update->op = shmwin_operand_op(call->op);
    bool is_allowed = shmwin_operand_allows(operand, update->op);
    update->type = is_allowed ? operand.type : SHMWIN_U8;
    if (is_allowed && is_like_target(operation, &operation->origin, call->origin.type) &&
        is_like_target(operation, &operation->result, call->result.type))
        return MPI_SUCCESS;
    if (update->op < SHMWIN_REPLACE)
        return refuse_element(call, is_allowed);
    // Open MPI lets any mix of types be replaced. Whole elements of the target stay atomic.
    if (operation->bytes % shmwin_type_size(update->type))
        update->type = SHMWIN_U8;
    return MPI_SUCCESS;
}
