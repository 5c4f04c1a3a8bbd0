// The entry points of the accumulate family. Each tries the short cut for its shape.
#include "osc_sm/windows/rma/array.h"
#include "osc_sm/windows/rma/general.h"
#include "osc_sm/windows/rma/rma.h"
#include "osc_sm/windows/rma/word.h"
#include "osc_sm/windows/window/refusal.h"

#define ORIGIN_PARAMETERS const void *origin, shmwin_count count, MPI_Datatype type
#define RESULT_PARAMETERS void *result, shmwin_count result_count, MPI_Datatype result_type
#define TARGET_PARAMETERS \
    int rank, ptrdiff_t disp, shmwin_count target_count, MPI_Datatype target_type, MPI_Op op, \
        MPI_Win win
#define TARGET_ARGUMENTS rank, disp, target_count, target_type, op, win
#define ACCUMULATE_FIELDS \
    .origin = {origin, (size_t)count, type}, .target = {NULL, (size_t)target_count, target_type}, \
    .op = op
#define RESULT_FIELD .result = {result, (size_t)result_count, result_type}

SHMWIN_INLINE const struct shmwin_target *target_in(MPI_Win win, int rank)
{
    return shmwin_target_of(&shmwin_window_of(win)->hot, rank);
}

// A call on the same items on all sides, from arguments that fit in registers.
SHMWIN_INLINE struct shmwin_call call_alike(const char *name, enum shmwin_action action,
                                            size_t count, SHMWIN_WORD_PARAMETERS)
{
    return (struct shmwin_call){name,
                                action,
                                shmwin_window_around(target->hot),
                                shmwin_rank_of(target),
                                disp,
                                {origin, count, type},
                                {NULL, count, type},
                                {result, count, type},
                                NULL,
                                op};
}

SHMWIN_INLINE bool try_accumulate(ORIGIN_PARAMETERS, TARGET_PARAMETERS)
{
    const struct shmwin_target *target = target_in(win, rank);
    if (!target->reach)
        return false;
    return type == target_type && count == target_count && shmwin_datatype_is_predefined(type)
               ? shmwin_try_array(origin, NULL, count, type, target, disp, op)
               : shmwin_try_patch(origin, (size_t)count, type, target, disp, (size_t)target_count,
                                  target_type, op);
}

SHMWIN_INLINE bool try_get_accumulate(ORIGIN_PARAMETERS, RESULT_PARAMETERS, TARGET_PARAMETERS)
{
    return (op == MPI_NO_OP || (type == target_type && count == target_count)) &&
           result_type == target_type && result_count == target_count && result &&
           shmwin_try_array(origin, result, target_count, target_type, target_in(win, rank), disp,
                            op);
}

SHMWIN_NOINLINE static int accumulate_derived(ORIGIN_PARAMETERS, TARGET_PARAMETERS)
{
    if (try_accumulate(origin, count, type, TARGET_ARGUMENTS))
        return MPI_SUCCESS;
    return shmwin_issue(
        &(struct shmwin_call)SHMWIN_CALL("MPI_Accumulate", SHMWIN_UPDATE, ACCUMULATE_FIELDS));
}

SHMWIN_NOINLINE static int accumulate_generally(ORIGIN_PARAMETERS,
                                                const struct shmwin_target *target, ptrdiff_t disp,
                                                MPI_Op op)
{
    const struct shmwin_call call = call_alike("MPI_Accumulate", SHMWIN_UPDATE, (size_t)count,
                                               origin, NULL, type, target, disp, op);
    return shmwin_issue(&call);
}

SHMWIN_NOINLINE static int accumulate_array(ORIGIN_PARAMETERS, const struct shmwin_target *target,
                                            ptrdiff_t disp, MPI_Op op)
{
    if (target->reach && shmwin_try_array(origin, NULL, count, type, target, disp, op))
        return MPI_SUCCESS;
    return accumulate_generally(origin, count, type, target, disp, op);
}

SHMWIN_NOINLINE static int accumulate_one(SHMWIN_WORD_PARAMETERS)
{
    (void)result;
    if (shmwin_datatype_is_predefined(type))
        return accumulate_array(origin, 1, type, target, disp, op);
    return accumulate_derived(origin, 1, type, shmwin_rank_of(target), disp, 1, type, op,
                              shmwin_window_around(target->hot)->win);
}

int shmwin_accumulate(ORIGIN_PARAMETERS, TARGET_PARAMETERS)
{
    if (SHMWIN_UNLIKELY(count != target_count || type != target_type ||
                        (count != 1 && !shmwin_datatype_is_predefined(type))))
        return accumulate_derived(origin, count, type, TARGET_ARGUMENTS);
    struct shmwin_hot *hot = &shmwin_window_of(win)->hot;
    const struct shmwin_target *target = shmwin_target_of(hot, rank);
    if (SHMWIN_UNLIKELY(count != 1))
        return accumulate_array(origin, count, type, target, disp, op);
    return shmwin_word_or(accumulate_one, hot, origin, NULL, type, target, disp, op);
}

int shmwin_get_accumulate(ORIGIN_PARAMETERS, RESULT_PARAMETERS, TARGET_PARAMETERS)
{
    if (try_get_accumulate(origin, count, type, result, result_count, result_type,
                           TARGET_ARGUMENTS))
        return MPI_SUCCESS;
    return shmwin_issue(&(struct shmwin_call)SHMWIN_CALL("MPI_Get_accumulate", SHMWIN_FETCH_UPDATE,
                                                         ACCUMULATE_FIELDS, RESULT_FIELD));
}

int shmwin_raccumulate(ORIGIN_PARAMETERS, TARGET_PARAMETERS, MPI_Request *request)
{
    const struct shmwin_call call =
        SHMWIN_CALL("MPI_Raccumulate", SHMWIN_UPDATE, ACCUMULATE_FIELDS);
    int status = shmwin_check_request(&call, request);
    if (status == MPI_SUCCESS && !try_accumulate(origin, count, type, TARGET_ARGUMENTS))
        status = shmwin_issue(&call);
    return shmwin_finish_request(&call, status, request);
}

int shmwin_rget_accumulate(ORIGIN_PARAMETERS, RESULT_PARAMETERS, TARGET_PARAMETERS,
                           MPI_Request *request)
{
    const struct shmwin_call call =
        SHMWIN_CALL("MPI_Rget_accumulate", SHMWIN_FETCH_UPDATE, ACCUMULATE_FIELDS, RESULT_FIELD);
    int status = shmwin_check_request(&call, request);
    if (status == MPI_SUCCESS && !try_get_accumulate(origin, count, type, result, result_count,
                                                     result_type, TARGET_ARGUMENTS))
        status = shmwin_issue(&call);
    return shmwin_finish_request(&call, status, request);
}

static int refuse_null(const struct shmwin_call *call)
{
    return shmwin_refuse(call->window, call->name, MPI_ERR_BUFFER, "a buffer's address is NULL");
}

SHMWIN_NOINLINE static int fetch_and_op_generally(SHMWIN_WORD_PARAMETERS)
{
    const struct shmwin_call call =
        call_alike("MPI_Fetch_and_op", SHMWIN_FETCH_UPDATE, 1, SHMWIN_WORD_ARGUMENTS);
    if (!shmwin_datatype_is_predefined(type))
        return shmwin_refuse(call.window, call.name, MPI_ERR_TYPE,
                             "the datatype must be predefined");
    if (!result || (!origin && op != MPI_NO_OP))
        return refuse_null(&call);
    return target->reach && shmwin_try_array(origin, result, 1, type, target, disp, op)
               ? MPI_SUCCESS
               : shmwin_issue(&call);
}

int shmwin_fetch_and_op(const void *origin, void *result, MPI_Datatype type, int rank,
                        ptrdiff_t disp, MPI_Op op, MPI_Win win)
{
    struct shmwin_hot *hot = &shmwin_window_of(win)->hot;
    const struct shmwin_target *target = shmwin_target_of(hot, rank);
    if (SHMWIN_UNLIKELY(!result))
        return fetch_and_op_generally(SHMWIN_WORD_ARGUMENTS);
    return shmwin_word_or(fetch_and_op_generally, hot, SHMWIN_WORD_ARGUMENTS);
}

SHMWIN_NOINLINE static int swap_generally(SHMWIN_SWAP_PARAMETERS)
{
    struct shmwin_call call = call_alike("MPI_Compare_and_swap", SHMWIN_SWAP, 1, origin, result,
                                         type, target, disp, NULL);
    call.compare = compare;
    return origin && compare && result ? shmwin_issue(&call) : refuse_null(&call);
}

int shmwin_compare_and_swap(const void *origin, const void *compare, void *result,
                            MPI_Datatype type, int rank, ptrdiff_t disp, MPI_Win win)
{
    struct shmwin_hot *hot = &shmwin_window_of(win)->hot;
    return shmwin_swap_or(swap_generally, hot, origin, compare, result, type,
                          shmwin_target_of(hot, rank), disp);
}
