// The order that a collective gives, and the buffers that it touches. These take the checker's
// mutex themselves.
#pragma once

#include "osc_sm/tools/check/calls/footprint.h"

// Who hears from whom.
enum shmwin_flow {
    SHMWIN_AMONG_ALL,
    SHMWIN_FROM_ROOT,
    SHMWIN_TO_ROOT,
    SHMWIN_UPWARDS,
    SHMWIN_STRICTLY_UPWARDS, // rank 0 gets nothing
    SHMWIN_AMONG_NEIGHBOURS,
};

// An array of int or, in the wide form of a call, of MPI_Count or MPI_Aint.
struct shmwin_numbers {
    const void *array;
    size_t size; // of each
};

// One of the two buffers of a collective.
struct shmwin_buffer_shape {
    enum shmwin_shape {
        SHMWIN_NO_BUFFER,
        SHMWIN_ONE_BLOCK,      // of `count`
        SHMWIN_EQUAL_BLOCKS,   // one of `count` for each rank
        SHMWIN_VARYING_BLOCKS, // of `counts`, at `displacements`
        SHMWIN_PACKED_BLOCKS,  // of `counts`, one after the other
        SHMWIN_OWN_BLOCK,      // of this rank's entry in `counts`
    } shape;
    const void *buffer;
    MPI_Count count;
    MPI_Datatype type;
    struct shmwin_numbers counts, displacements;
    const MPI_Datatype *types; // in the place of `type`; displacements are then in bytes
};

struct shmwin_collective {
    MPI_Comm comm;
    enum shmwin_flow flow;
    int root;
    struct shmwin_buffer_shape sent, received;

    // These are filled in when it begins.
    bool is_empty; // it moves no data, and so may return at once
    struct shmwin_footprint read, written;
    uint32_t times[2 * SHMWIN_MOST_CLOCKS];
};

// Around one that blocks.
void shmwin_collective_begin(struct shmwin_collective *collective);
void shmwin_collective_end(struct shmwin_collective *collective, int error);

// Around the call that starts a nonblocking one.
void shmwin_collective_start(struct shmwin_collective *collective);
void shmwin_collective_started(struct shmwin_collective *collective, const MPI_Request *request,
                               int error);
