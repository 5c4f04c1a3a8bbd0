// The ten communication calls as data, so that a test can loop over them.
#pragma once

#include <mpi.h>
#include <stdbool.h>

enum call {
    PUT,
    GET,
    ACCUMULATE,
    GET_ACCUMULATE,
    RPUT,
    RGET,
    RACCUMULATE,
    RGET_ACCUMULATE,
    FETCH_AND_OP,
    COMPARE_AND_SWAP,
    CALL_COUNT,
};

struct call_traits {
    const char *name;
    bool sends;       // reads the origin buffer
    bool fetches;     // writes the result buffer
    bool takes_op;    // of those that send, the others replace
    bool has_request; // so it needs a passive epoch
    bool is_single;   // one predefined element
};

extern const struct call_traits calls[CALL_COUNT];

struct local_side {
    void *at;
    int count;
    MPI_Datatype type;
};

struct access {
    enum call call;
    MPI_Op op;
    struct local_side origin;
    struct local_side result; // a get's buffer too
    const void *compare;
    int rank;
    MPI_Aint disp;
    int count;
    MPI_Datatype type;
};

// An access with one layout on all three sides, and MPI_SUM as its op. compare is origin.
struct access access_of(enum call call, void *origin, void *result, int count, MPI_Datatype type,
                        int rank, MPI_Aint disp);

// Makes the call, waits for its request if it has one, and returns its error code.
int access_issue(const struct access *access, MPI_Win win);
