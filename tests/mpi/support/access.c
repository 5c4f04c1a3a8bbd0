#include "tests/mpi/support/access.h"

const struct call_traits calls[CALL_COUNT] = {
    [PUT] = {"MPI_Put", .sends = true},
    [GET] = {"MPI_Get", .fetches = true},
    [ACCUMULATE] = {"MPI_Accumulate", .sends = true, .takes_op = true},
    [GET_ACCUMULATE] = {"MPI_Get_accumulate", .sends = true, .fetches = true, .takes_op = true},
    [RPUT] = {"MPI_Rput", .sends = true, .has_request = true},
    [RGET] = {"MPI_Rget", .fetches = true, .has_request = true},
    [RACCUMULATE] = {"MPI_Raccumulate", .sends = true, .takes_op = true, .has_request = true},
    [RGET_ACCUMULATE] = {"MPI_Rget_accumulate", .sends = true, .fetches = true, .takes_op = true,
                         .has_request = true},
    [FETCH_AND_OP] = {"MPI_Fetch_and_op", .sends = true, .fetches = true, .takes_op = true,
                      .is_single = true},
    [COMPARE_AND_SWAP] = {"MPI_Compare_and_swap", .sends = true, .fetches = true,
                          .is_single = true},
};

struct access access_of(enum call call, void *origin, void *result, int count, MPI_Datatype type,
                        int rank, MPI_Aint disp)
{
    return (struct access){.call = call,
                           .op = MPI_SUM,
                           .origin = {origin, count, type},
                           .result = {result, count, type},
                           .compare = origin,
                           .rank = rank,
                           .disp = disp,
                           .count = count,
                           .type = type};
}

#define ORIGIN a->origin.at, a->origin.count, a->origin.type
#define RESULT a->result.at, a->result.count, a->result.type
#define TARGET a->rank, a->disp, a->count, a->type

static int start(const struct access *a, MPI_Win win, MPI_Request *request)
{
    switch (a->call) {
    case PUT:
        return MPI_Put(ORIGIN, TARGET, win);
    case GET:
        return MPI_Get(RESULT, TARGET, win);
    case ACCUMULATE:
        return MPI_Accumulate(ORIGIN, TARGET, a->op, win);
    case GET_ACCUMULATE:
        return MPI_Get_accumulate(ORIGIN, RESULT, TARGET, a->op, win);
    case RPUT:
        return MPI_Rput(ORIGIN, TARGET, win, request);
    case RGET:
        return MPI_Rget(RESULT, TARGET, win, request);
    case RACCUMULATE:
        return MPI_Raccumulate(ORIGIN, TARGET, a->op, win, request);
    case RGET_ACCUMULATE:
        return MPI_Rget_accumulate(ORIGIN, RESULT, TARGET, a->op, win, request);
    case FETCH_AND_OP:
        return MPI_Fetch_and_op(a->origin.at, a->result.at, a->type, a->rank, a->disp, a->op, win);
    default:
        return MPI_Compare_and_swap(a->origin.at, a->compare, a->result.at, a->type, a->rank,
                                    a->disp, win);
    }
}

int access_issue(const struct access *access, MPI_Win win)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int code = start(access, win, &request);
    if (code != MPI_SUCCESS || !calls[access->call].has_request)
        return code;
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}
