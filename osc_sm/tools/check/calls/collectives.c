// The wrappers of the collectives. Each family has a list of parameters, one of arguments, and the
// description of its two buffers.
#include "osc_sm/tools/check/calls/collective.h"
#include "osc_sm/tools/check/calls/wrap.h"

#define NUMBERS(array) \
    { \
        array, sizeof *(array) \
    }
#define ONE(data, number, datatype) \
    { \
        SHMWIN_ONE_BLOCK, data, number, datatype, {0}, {0}, NULL \
    }
#define EACH(data, number, datatype) \
    { \
        SHMWIN_EQUAL_BLOCKS, data, number, datatype, {0}, {0}, NULL \
    }
#define COUNTED(shape, data) \
    { \
        shape, data, 0, type, NUMBERS(counts), {0}, NULL \
    }
#define VARYING(side) \
    { \
        SHMWIN_VARYING_BLOCKS, side, 0, side##_type, NUMBERS(side##_counts), NUMBERS(side##_at), \
            NULL \
    }
#define TYPED(side) \
    { \
        SHMWIN_VARYING_BLOCKS, side, 0, NULL, NUMBERS(side##_counts), NUMBERS(side##_at), \
            side##_types \
    }

#define DESCRIBE(how, root_rank, sides) \
    struct shmwin_collective collective = { \
        .comm = comm, .flow = (how), .root = (root_rank), SHMWIN_UNPACK sides}

// Both the one that blocks and the one that does not. The last three are in parentheses.
#define COLLECTIVE(name, later_name, how, root_rank, parameters, arguments, sides) \
    SHMWIN_WRAP(name, SHMWIN_WAITS, (SHMWIN_UNPACK parameters, MPI_Comm comm), \
                (SHMWIN_UNPACK arguments, comm), DESCRIBE(how, root_rank, sides); \
                shmwin_collective_begin(&collective), shmwin_collective_end(&collective, error)) \
    SHMWIN_WRAP(later_name, SHMWIN_RETURNS, \
                (SHMWIN_UNPACK parameters, MPI_Comm comm, MPI_Request * request), \
                (SHMWIN_UNPACK arguments, comm, request), DESCRIBE(how, root_rank, sides); \
                shmwin_collective_start(&collective), \
                shmwin_collective_started(&collective, request, error))
#define ROOTED(name, later_name, how, parameters, arguments, sides) \
    COLLECTIVE(name, later_name, how, root, (SHMWIN_UNPACK parameters, int root), \
               (SHMWIN_UNPACK arguments, root), sides)
#define UNROOTED(name, later_name, how, parameters, arguments, sides) \
    COLLECTIVE(name, later_name, how, MPI_PROC_NULL, parameters, arguments, sides)

// clang-format off
#define PLAIN_SIDE(Buffer, side, Count) Buffer side, Count side##_count, MPI_Datatype side##_type
#define PLAIN_ARGUMENTS(side) side, side##_count, side##_type
#define VARYING_SIDE(Buffer, side, Count, At) \
    Buffer side, const Count side##_counts[], const At side##_at[], MPI_Datatype side##_type
#define VARYING_ARGUMENTS(side) side, side##_counts, side##_at, side##_type
#define TYPED_SIDE(Buffer, side, Count, At) \
    Buffer side, const Count side##_counts[], const At side##_at[], const MPI_Datatype side##_types[]
#define TYPED_ARGUMENTS(side) side, side##_counts, side##_at, side##_types

#define REDUCTION(KIND, name, later_name, how, Count, SENT) \
    KIND(name, later_name, how, (const void *from, void *to, Count count, MPI_Datatype type, MPI_Op op), \
         (from, to, count, type, op), (.sent = SENT(from, count, type), .received = ONE(to, count, type)))
#define REGULAR(KIND, name, later_name, how, Count, SENT, RECEIVED) \
    KIND(name, later_name, how, (PLAIN_SIDE(const void *, from, Count), PLAIN_SIDE(void *, to, Count)), \
         (PLAIN_ARGUMENTS(from), PLAIN_ARGUMENTS(to)), \
         (.sent = SENT(from, from_count, from_type), .received = RECEIVED(to, to_count, to_type)))
#define GATHERV(KIND, name, later_name, how, Count, At) \
    KIND(name, later_name, how, (PLAIN_SIDE(const void *, from, Count), VARYING_SIDE(void *, to, Count, At)), \
         (PLAIN_ARGUMENTS(from), VARYING_ARGUMENTS(to)), \
         (.sent = ONE(from, from_count, from_type), .received = VARYING(to)))
#define ALLTOALL(SHAPE, name, later_name, how, Count, At) \
    UNROOTED(name, later_name, how, \
             (SHAPE##_SIDE(const void *, from, Count, At), SHAPE##_SIDE(void *, to, Count, At)), \
             (SHAPE##_ARGUMENTS(from), SHAPE##_ARGUMENTS(to)), (.sent = SHAPE(from), .received = SHAPE(to)))

#define COLLECTIVES(f, Count, At) \
    ROOTED(Bcast##f, Ibcast##f, SHMWIN_FROM_ROOT, (void *data, Count count, MPI_Datatype type), \
           (data, count, type), (.sent = ONE(data, count, type), .received = ONE(data, count, type))) \
    REDUCTION(ROOTED, Reduce##f, Ireduce##f, SHMWIN_TO_ROOT, Count, ONE) \
    REDUCTION(UNROOTED, Allreduce##f, Iallreduce##f, SHMWIN_AMONG_ALL, Count, ONE) \
    REDUCTION(UNROOTED, Scan##f, Iscan##f, SHMWIN_UPWARDS, Count, ONE) \
    REDUCTION(UNROOTED, Exscan##f, Iexscan##f, SHMWIN_STRICTLY_UPWARDS, Count, ONE) \
    REDUCTION(UNROOTED, Reduce_scatter_block##f, Ireduce_scatter_block##f, SHMWIN_AMONG_ALL, Count, EACH) \
    UNROOTED(Reduce_scatter##f, Ireduce_scatter##f, SHMWIN_AMONG_ALL, \
             (const void *from, void *to, const Count counts[], MPI_Datatype type, MPI_Op op), \
             (from, to, counts, type, op), \
             (.sent = COUNTED(SHMWIN_PACKED_BLOCKS, from), .received = COUNTED(SHMWIN_OWN_BLOCK, to))) \
    REGULAR(ROOTED, Gather##f, Igather##f, SHMWIN_TO_ROOT, Count, ONE, EACH) \
    REGULAR(ROOTED, Scatter##f, Iscatter##f, SHMWIN_FROM_ROOT, Count, EACH, ONE) \
    REGULAR(UNROOTED, Allgather##f, Iallgather##f, SHMWIN_AMONG_ALL, Count, ONE, EACH) \
    REGULAR(UNROOTED, Alltoall##f, Ialltoall##f, SHMWIN_AMONG_ALL, Count, EACH, EACH) \
    GATHERV(ROOTED, Gatherv##f, Igatherv##f, SHMWIN_TO_ROOT, Count, At) \
    GATHERV(UNROOTED, Allgatherv##f, Iallgatherv##f, SHMWIN_AMONG_ALL, Count, At) \
    ROOTED(Scatterv##f, Iscatterv##f, SHMWIN_FROM_ROOT, \
           (VARYING_SIDE(const void *, from, Count, At), PLAIN_SIDE(void *, to, Count)), \
           (VARYING_ARGUMENTS(from), PLAIN_ARGUMENTS(to)), \
           (.sent = VARYING(from), .received = ONE(to, to_count, to_type))) \
    ALLTOALL(VARYING, Alltoallv##f, Ialltoallv##f, SHMWIN_AMONG_ALL, Count, At) \
    ALLTOALL(TYPED, Alltoallw##f, Ialltoallw##f, SHMWIN_AMONG_ALL, Count, At) \
    REGULAR(UNROOTED, Neighbor_allgather##f, Ineighbor_allgather##f, SHMWIN_AMONG_NEIGHBOURS, Count, ONE, EACH) \
    REGULAR(UNROOTED, Neighbor_alltoall##f, Ineighbor_alltoall##f, SHMWIN_AMONG_NEIGHBOURS, Count, EACH, EACH) \
    GATHERV(UNROOTED, Neighbor_allgatherv##f, Ineighbor_allgatherv##f, SHMWIN_AMONG_NEIGHBOURS, Count, At) \
    ALLTOALL(VARYING, Neighbor_alltoallv##f, Ineighbor_alltoallv##f, SHMWIN_AMONG_NEIGHBOURS, Count, At) \
    ALLTOALL(TYPED, Neighbor_alltoallw##f, Ineighbor_alltoallw##f, SHMWIN_AMONG_NEIGHBOURS, Count, MPI_Aint)
// clang-format on
SHMWIN_FOR_EACH_FORM(COLLECTIVES)

#define NO_BUFFERS DESCRIBE(SHMWIN_AMONG_ALL, MPI_PROC_NULL, (.is_empty = false))
SHMWIN_WRAP(Barrier, SHMWIN_WAITS, (MPI_Comm comm), (comm), NO_BUFFERS;
            shmwin_collective_begin(&collective), shmwin_collective_end(&collective, error))
SHMWIN_WRAP(Ibarrier, SHMWIN_RETURNS, (MPI_Comm comm, MPI_Request *request), (comm, request),
            NO_BUFFERS;
            shmwin_collective_start(&collective),
            shmwin_collective_started(&collective, request, error))
SHMWIN_WRAP(Comm_idup, SHMWIN_RETURNS, (MPI_Comm comm, MPI_Comm *made, MPI_Request *request),
            (comm, made, request), NO_BUFFERS;
            shmwin_collective_start(&collective),
            shmwin_collective_started(&collective, request, error))
