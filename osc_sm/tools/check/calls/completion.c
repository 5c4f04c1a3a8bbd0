// The wrappers of the calls that start, test, wait for and free requests.
#include "osc_sm/tools/check/calls/requests.h"
#include "osc_sm/tools/check/calls/wrap.h"

#include <stdlib.h>

// A call overwrites the requests that it finishes, and the program may ignore their statuses.
struct copies {
    MPI_Request *requests;
    MPI_Status *statuses;
    MPI_Request one_request;
    MPI_Status one_status;
};

static void copy(struct copies *copies, int count, const MPI_Request *requests,
                 MPI_Status **statuses)
{
    size_t length = requests && count > 0 ? (size_t)count : 0;
    copies->one_request = MPI_REQUEST_NULL;
    copies->requests = length > 1 ? calloc(length, sizeof(MPI_Request)) : &copies->one_request;
    copies->statuses = length > 1 ? calloc(length, sizeof(MPI_Status)) : &copies->one_status;
    if (!copies->requests || !copies->statuses) {
        PMPI_Abort(MPI_COMM_SELF, MPI_ERR_NO_MEM);
        abort();
    }
    for (size_t i = 0; i < length; i++)
        copies->requests[i] = requests[i];
    if (*statuses == MPI_STATUS_IGNORE)
        *statuses = copies->statuses;
}

// `indices` is NULL for the first `count`. A negative count or index is MPI_UNDEFINED.
static void finish(struct copies *copies, int count, const int *indices, const MPI_Status *statuses)
{
    for (int i = 0; i < count && (!indices || indices[i] >= 0); i++)
        shmwin_request_end(copies->requests[indices ? indices[i] : i], &statuses[i]);
    if (copies->requests != &copies->one_request) {
        free(copies->requests);
        free(copies->statuses);
    }
}

// It has finished `done` of `count` requests.
#define COMPLETION(name, waiting, count, requests, done, indices, arguments, ...) \
    SHMWIN_WRAP(name, waiting, (__VA_ARGS__), arguments, struct copies copies; \
                copy(&copies, count, requests, &status), \
                finish(&copies, error == MPI_SUCCESS ? (done) : 0, indices, status))
#define SEVERAL(name, waiting, done, indices, arguments, ...) \
    COMPLETION(name, waiting, count, requests, done, indices, \
               (count, requests, SHMWIN_UNPACK arguments), int count, MPI_Request *requests, \
               __VA_ARGS__)

COMPLETION(Wait, SHMWIN_WAITS, 1, request, 1, NULL, (request, status), MPI_Request *request,
           MPI_Status *status)
COMPLETION(Test, SHMWIN_RETURNS, 1, request, *flag != 0, NULL, (request, flag, status),
           MPI_Request *request, int *flag, MPI_Status *status)
COMPLETION(Request_get_status, SHMWIN_RETURNS, 1, &request, *flag != 0, NULL,
           (request, flag, status), MPI_Request request, int *flag, MPI_Status *status)
SEVERAL(Waitall, SHMWIN_WAITS, count, NULL, (status), MPI_Status *status)
SEVERAL(Testall, SHMWIN_RETURNS, *flag ? count : 0, NULL, (flag, status), int *flag,
        MPI_Status *status)
SEVERAL(Waitany, SHMWIN_WAITS, 1, index, (index, status), int *index, MPI_Status *status)
SEVERAL(Testany, SHMWIN_RETURNS, 1, index, (index, flag, status), int *index, int *flag,
        MPI_Status *status)
SEVERAL(Waitsome, SHMWIN_WAITS, *done, indices, (done, indices, status), int *done, int *indices,
        MPI_Status *status)
SEVERAL(Testsome, SHMWIN_RETURNS, *done, indices, (done, indices, status), int *done, int *indices,
        MPI_Status *status)

static void start(int count, const MPI_Request *requests)
{
    for (int i = 0; requests && i < count; i++)
        shmwin_request_start(requests[i]);
}

static void give_up(const MPI_Request *request, bool stays)
{
    if (request)
        shmwin_request_give_up(*request, stays);
}

SHMWIN_WRAP(Start, SHMWIN_RETURNS, (MPI_Request * request), (request), start(1, request), (void)0)
SHMWIN_WRAP(Startall, SHMWIN_RETURNS, (int count, MPI_Request *requests), (count, requests),
            start(count, requests), (void)0)
SHMWIN_WRAP(Request_free, SHMWIN_RETURNS, (MPI_Request * request), (request),
            give_up(request, false), (void)0)
SHMWIN_WRAP(Cancel, SHMWIN_RETURNS, (MPI_Request * request), (request), give_up(request, true),
            (void)0)
