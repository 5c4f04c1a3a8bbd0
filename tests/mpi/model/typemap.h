// Random nested datatypes, each with its type map worked out from the standard's definitions.
#pragma once

#include "tests/mpi/model/element.h"

enum { MOST_ELEMENTS = 6000, MOST_REACH = 48 << 10 };

// count copies of a committed type.
struct typemap {
    MPI_Datatype type;
    int count;
    int length;
    MPI_Aint *offsets;  // of each element, in order
    MPI_Aint low, high; // bounds of the bytes touched; each within MOST_REACH of zero
    bool overlaps;
};

struct typemap_wish {
    const struct element *element;
    int length;       // of elements, exactly; 0 for any
    bool with_spare;  // one more copy than length needs
    bool may_overlap; // legal for data that is only read
};

struct typemap typemap_draw(struct typemap_wish wish, struct rng *rng);

// Frees the datatype alone, as a program may once a call has returned.
void typemap_free_type(struct typemap *map);
void typemap_free(struct typemap *map);
