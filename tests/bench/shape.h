// Which bytes an operation moves, said twice: as an MPI datatype and, to check it, as offsets.
//
//   bytes:N                    N contiguous bytes
//   vector:BLOCKS:BYTES:STRIDE blocks a fixed number of bytes apart
//   patch:EDGE:GRID            EDGE x EDGE doubles of a GRID x GRID matrix
//   face:DEPTH:EDGE            DEPTH doubles of each row of a cube, on the origin's side too
//   scatter:BLOCKS:AMONG       single doubles in no order; AMONG is a prime, so none repeats
#pragma once

#include <mpi.h>
#include <stddef.h>

enum form { BYTES, VECTOR, PATCH, FACE, SCATTER };

struct shape {
    enum form form;
    int blocks, block_bytes;
    int stride; // in bytes; for SCATTER, the bytes among which the blocks lie
};

// A count and datatype, as MPI calls take them.
struct extent {
    int count;
    MPI_Datatype type;
};

struct shape shape_named(const char *name);

size_t shape_target_offset(const struct shape *shape, int block);
size_t shape_origin_offset(const struct shape *shape, int block);
// No block reaches beyond this many bytes, on either side.
size_t shape_span(const struct shape *shape);

// The blocks' data, packed.
struct extent shape_packed(const struct shape *shape);
// The blocks where they lie in the target.
struct extent shape_build(const struct shape *shape);
void shape_free(const struct shape *shape, struct extent *built);
