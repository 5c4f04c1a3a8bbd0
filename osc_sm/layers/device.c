// The host's datatype engine moves a GPU buffer to or from a copy in host memory, which takes the
// usual paths.
#include "osc_sm/layers/device.h"

#include "osc_sm/datatype/operand.h"
#include "osc_sm/module.h"
#include "osc_sm/route/route.h"

#include <limits.h>
#include <stdlib.h>

struct stage {
    struct shmwin_buffer user;
    void *address; // with `count` and `type`, what the call uses: the user's buffer, or `copy`
    int count;
    ompi_datatype_t *type;
    void *copy;
};

// One call. Its buffers that are not used have no type.
struct staging {
    struct shmwin_window *window;
    int rank;
    struct stage origin, compare, result;
};

static struct stage stage_of(const void *address, int count, ompi_datatype_t *type)
{
    return (struct stage){{address, count, type}, (void *)address, count, type, NULL};
}

static bool is_on_device(const struct shmwin_buffer *buffer)
{
    return buffer->count > 0 && buffer->type && buffer->type->super.size &&
           ompi_datatype_is_committed(buffer->type) &&
           shmwin_host_is_on_device(
               (void *)((uintptr_t)buffer->address + (uintptr_t)buffer->type->super.true_lb));
}

// The copy is an array of the buffer's elements. A result is copied in too: the call may fill only
// a part of it.
static int copy_in(const struct shmwin_window *window, struct stage *stage)
{
    const struct shmwin_buffer *user = &stage->user;
    if (!is_on_device(user))
        return MPI_SUCCESS;
    ompi_datatype_t *element = shmwin_operand_element(user->type);
    stage->type = element ? element : MPI_BYTE;
    const opal_datatype_t *type = &stage->type->super;
    size_t count = user->type->super.size / type->size * (size_t)user->count;
    if (count > INT_MAX || !(stage->copy = calloc(count, (size_t)(type->ub - type->lb))))
        return shmwin_refuse(window, "MPI_Put, MPI_Get or an accumulate", MPI_ERR_NO_MEM,
                             "there is no room for a host copy of %zu elements on a GPU", count);
    stage->address = stage->copy;
    stage->count = (int)count;
    return ompi_datatype_sndrcv(user->address, user->count, user->type, stage->copy, stage->count,
                                stage->type);
}

static int begin(struct staging *staging)
{
    int status = copy_in(staging->window, &staging->origin);
    if (status == MPI_SUCCESS)
        status = copy_in(staging->window, &staging->compare);
    return status == MPI_SUCCESS ? copy_in(staging->window, &staging->result) : status;
}

static int end(struct staging *staging, int status)
{
    struct stage *result = &staging->result;
    if (status == MPI_SUCCESS && result->copy) {
        shmwin_complete_to(staging->window, staging->rank, true);
        status = ompi_datatype_sndrcv(result->copy, result->count, result->type,
                                      (void *)result->user.address, result->user.count,
                                      result->user.type);
    }
    free(staging->origin.copy);
    free(staging->compare.copy);
    free(result->copy);
    return status;
}

#define STAGED(call, ...) \
    struct staging staging = {.window = shmwin_window_of(win), .rank = rank, __VA_ARGS__}; \
    int status = begin(&staging); \
    return end(&staging, status == MPI_SUCCESS ? (call) : status)

#define STAGE(side) staging.side.address, staging.side.count, staging.side.type
#define FROM_USER(side) .side = stage_of(side, side##_count, side##_type)
#define OPERAND .origin = stage_of(origin, op == MPI_NO_OP ? 0 : origin_count, origin_type)

static int put(const void *origin, SHMWIN_ITEMS(origin), SHMWIN_TARGET, ompi_win_t *win)
{
    STAGED(shmwin_put(STAGE(origin), SHMWIN_PASS_TARGET, win), FROM_USER(origin));
}

static int get(void *result, SHMWIN_ITEMS(result), SHMWIN_TARGET, ompi_win_t *win)
{
    STAGED(shmwin_get(STAGE(result), SHMWIN_PASS_TARGET, win), FROM_USER(result));
}

static int rput(const void *origin, SHMWIN_ITEMS(origin), SHMWIN_TARGET, ompi_win_t *win,
                ompi_request_t **request)
{
    STAGED(shmwin_rput(STAGE(origin), SHMWIN_PASS_TARGET, win, request), FROM_USER(origin));
}

static int rget(void *result, SHMWIN_ITEMS(result), SHMWIN_TARGET, ompi_win_t *win,
                ompi_request_t **request)
{
    STAGED(shmwin_rget(STAGE(result), SHMWIN_PASS_TARGET, win, request), FROM_USER(result));
}

static int accumulate(const void *origin, SHMWIN_ITEMS(origin), SHMWIN_TARGET, ompi_op_t *op,
                      ompi_win_t *win)
{
    STAGED(shmwin_accumulate(STAGE(origin), SHMWIN_PASS_TARGET, op, win), OPERAND);
}

static int raccumulate(const void *origin, SHMWIN_ITEMS(origin), SHMWIN_TARGET, ompi_op_t *op,
                       ompi_win_t *win, ompi_request_t **request)
{
    STAGED(shmwin_raccumulate(STAGE(origin), SHMWIN_PASS_TARGET, op, win, request), OPERAND);
}

static int get_accumulate(const void *origin, SHMWIN_ITEMS(origin), void *result,
                          SHMWIN_ITEMS(result), SHMWIN_TARGET, ompi_op_t *op, ompi_win_t *win)
{
    STAGED(shmwin_get_accumulate(STAGE(origin), STAGE(result), SHMWIN_PASS_TARGET, op, win),
           OPERAND, FROM_USER(result));
}

static int rget_accumulate(const void *origin, SHMWIN_ITEMS(origin), void *result,
                           SHMWIN_ITEMS(result), SHMWIN_TARGET, ompi_op_t *op, ompi_win_t *win,
                           ompi_request_t **request)
{
    STAGED(
        shmwin_rget_accumulate(STAGE(origin), STAGE(result), SHMWIN_PASS_TARGET, op, win, request),
        OPERAND, FROM_USER(result));
}

static int fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                        ptrdiff_t disp, ompi_op_t *op, ompi_win_t *win)
{
    STAGED(shmwin_fetch_and_op(staging.origin.address, staging.result.address, type, rank, disp, op,
                               win),
           .origin = stage_of(origin, op != MPI_NO_OP, type), .result = stage_of(result, 1, type));
}

static int compare_and_swap(const void *origin, const void *compare, void *result,
                            ompi_datatype_t *type, int rank, ptrdiff_t disp, ompi_win_t *win)
{
    STAGED(shmwin_compare_and_swap(staging.origin.address, staging.compare.address,
                                   staging.result.address, type, rank, disp, win),
           .origin = stage_of(origin, 1, type), .compare = stage_of(compare, 1, type),
           .result = stage_of(result, 1, type));
}

void shmwin_serve_device_buffers(ompi_osc_base_module_t *module)
{
    SHMWIN_REPLACE_OPERATIONS(module);
}
