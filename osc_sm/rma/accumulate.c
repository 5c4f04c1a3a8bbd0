// The entry points of the accumulate family. Each tries its short cuts; all else, errors included,
// is update.c's.
#include "osc_sm/module.h"
#include "osc_sm/rma/array.h"
#include "osc_sm/rma/update.h"
#include "osc_sm/rma/word.h"

#define CALL(call_name, ...) \
    { \
        .name = (call_name), .window = shmwin_window_of(win), .rank = rank, .disp = disp, \
        __VA_ARGS__ \
    }

#define ORIGIN_PARAMETERS const void *origin, int count, ompi_datatype_t *type
#define RESULT_PARAMETERS void *result, int result_count, ompi_datatype_t *result_type
#define TARGET_PARAMETERS \
    int rank, ptrdiff_t disp, int target_count, ompi_datatype_t *target_type, ompi_op_t *op, \
        ompi_win_t *win
#define TARGET_ARGUMENTS rank, disp, target_count, target_type, op, win
#define ACCUMULATE_FIELDS \
    .origin = {origin, count, type}, .target = {NULL, target_count, target_type}, .op = op
#define RESULT_FIELD .result = {result, result_count, result_type}

SHMWIN_INLINE bool try_accumulate(ORIGIN_PARAMETERS, TARGET_PARAMETERS)
{
    if (SHMWIN_UNLIKELY(op == MPI_NO_OP))
        return false;
    if (type == target_type && count == target_count &&
        shmwin_try_array(origin, NULL, count, type, rank, disp, op, win))
        return true;
    return shmwin_try_patch(origin, count, type, TARGET_ARGUMENTS);
}

SHMWIN_INLINE bool try_get_accumulate(ORIGIN_PARAMETERS, RESULT_PARAMETERS, TARGET_PARAMETERS)
{
    return (op == MPI_NO_OP || (type == target_type && count == target_count)) &&
           result_type == target_type && result_count == target_count &&
           shmwin_try_array(origin, result, target_count, target_type, rank, disp, op, win);
}

SHMWIN_NOINLINE static int accumulate_generally(ORIGIN_PARAMETERS, TARGET_PARAMETERS)
{
    if (try_accumulate(origin, count, type, TARGET_ARGUMENTS))
        return MPI_SUCCESS;
    const struct shmwin_call call = CALL("MPI_Accumulate", ACCUMULATE_FIELDS);
    return shmwin_update(&call, false);
}

SHMWIN_NOINLINE static int accumulate_one(SHMWIN_WORD_PARAMETERS)
{
    (void)result;
    return accumulate_generally(origin, 1, type, shmwin_rank_of(peer), disp, 1, type, op,
                                peer->window->win);
}

SHMWIN_NOINLINE static int accumulate_alike(ORIGIN_PARAMETERS, const struct shmwin_peer *peer,
                                            ptrdiff_t disp, ompi_op_t *op)
{
    if (shmwin_try_short_array(origin, count, type, peer, disp, op))
        return MPI_SUCCESS;
    return accumulate_generally(origin, count, type, shmwin_rank_of(peer), disp, count, type, op,
                                peer->window->win);
}

int shmwin_accumulate(ORIGIN_PARAMETERS, TARGET_PARAMETERS)
{
    if (SHMWIN_UNLIKELY(count != target_count || type != target_type))
        return accumulate_generally(origin, count, type, TARGET_ARGUMENTS);
    struct shmwin_window *window = shmwin_window_of(win);
    const struct shmwin_peer *peer = shmwin_peer_of(window, rank);
    if (SHMWIN_UNLIKELY(count != 1))
        return accumulate_alike(origin, count, type, peer, disp, op);
    return shmwin_word_or(accumulate_one, window, origin, NULL, type, peer, disp, op);
}

int shmwin_get_accumulate(ORIGIN_PARAMETERS, RESULT_PARAMETERS, TARGET_PARAMETERS)
{
    if (try_get_accumulate(origin, count, type, result, result_count, result_type,
                           TARGET_ARGUMENTS))
        return MPI_SUCCESS;
    const struct shmwin_call call = CALL("MPI_Get_accumulate", ACCUMULATE_FIELDS, RESULT_FIELD);
    return shmwin_update(&call, true);
}

int shmwin_raccumulate(ORIGIN_PARAMETERS, TARGET_PARAMETERS, ompi_request_t **request)
{
    const struct shmwin_call call = CALL("MPI_Raccumulate", ACCUMULATE_FIELDS);
    int status = shmwin_check_request(&call, request);
    if (status == MPI_SUCCESS && !try_accumulate(origin, count, type, TARGET_ARGUMENTS))
        status = shmwin_update(&call, false);
    return shmwin_finish_request(&call, status, request);
}

int shmwin_rget_accumulate(ORIGIN_PARAMETERS, RESULT_PARAMETERS, TARGET_PARAMETERS,
                           ompi_request_t **request)
{
    const struct shmwin_call call = CALL("MPI_Rget_accumulate", ACCUMULATE_FIELDS, RESULT_FIELD);
    int status = shmwin_check_request(&call, request);
    if (status == MPI_SUCCESS && !try_get_accumulate(origin, count, type, result, result_count,
                                                     result_type, TARGET_ARGUMENTS))
        status = shmwin_update(&call, true);
    return shmwin_finish_request(&call, status, request);
}

#define ONE_ELEMENT_FIELDS \
    .origin = {origin, 1, type}, .target = {NULL, 1, type}, .result = {result, 1, type}

static int refuse_null(const struct shmwin_call *call)
{
    return shmwin_refuse(call->window, call->name, MPI_ERR_BUFFER, "a buffer's address is NULL");
}

SHMWIN_NOINLINE static int fetch_and_op_generally(SHMWIN_WORD_PARAMETERS)
{
    const ompi_win_t *win = peer->window->win;
    int rank = shmwin_rank_of(peer);
    const struct shmwin_call call = CALL("MPI_Fetch_and_op", ONE_ELEMENT_FIELDS, .op = op);
    if (!ompi_datatype_is_predefined(type))
        return shmwin_refuse(call.window, call.name, MPI_ERR_TYPE,
                             "the datatype must be predefined");
    if (!result || (!origin && op != MPI_NO_OP))
        return refuse_null(&call);
    return shmwin_try_array(origin, result, 1, type, rank, disp, op, win)
               ? MPI_SUCCESS
               : shmwin_update(&call, true);
}

int shmwin_fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                        ptrdiff_t disp, ompi_op_t *op, ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    const struct shmwin_peer *peer = shmwin_peer_of(window, rank);
    if (SHMWIN_UNLIKELY(!result))
        return fetch_and_op_generally(SHMWIN_WORD_ARGUMENTS);
    return shmwin_word_or(fetch_and_op_generally, window, SHMWIN_WORD_ARGUMENTS);
}

SHMWIN_NOINLINE static int swap_generally(const void *origin, const void *compare, void *result,
                                          ompi_datatype_t *type, const struct shmwin_peer *peer,
                                          ptrdiff_t disp)
{
    const ompi_win_t *win = peer->window->win;
    int rank = shmwin_rank_of(peer);
    const struct shmwin_call call = CALL("MPI_Compare_and_swap", ONE_ELEMENT_FIELDS);
    return origin && compare && result ? shmwin_swap(&call, compare) : refuse_null(&call);
}

int shmwin_compare_and_swap(const void *origin, const void *compare, void *result,
                            ompi_datatype_t *type, int rank, ptrdiff_t disp, ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    const struct shmwin_peer *peer = shmwin_peer_of(window, rank);
    uintptr_t offset;
    if (SHMWIN_LIKELY(origin && compare && result)) {
        unsigned code = shmwin_operand_word_code(SHMWIN_OPERAND_SWAP, type);
        SHMWIN_RETURN_IF_WORD(SHMWIN_COMPARE, 8, compare);
        SHMWIN_RETURN_IF_WORD(SHMWIN_COMPARE, 4, compare);
    }
    return swap_generally(origin, compare, result, type, peer, disp);
}
