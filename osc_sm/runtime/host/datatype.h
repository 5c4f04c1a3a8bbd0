// What one-sided operations need to read from the host's datatypes and ops.
#pragma once

#include "osc_sm/runtime/host/host.h"
#include "shmem/data/element.h"

#include <ompi/datatype/ompi_datatype.h>
#include <ompi/op/op.h>

SHMWIN_INLINE size_t shmwin_datatype_size(MPI_Datatype type)
{
    return type->super.size;
}

// False if the bytes of `count` items overflow. For a basic type and an int, they cannot.
SHMWIN_INLINE bool shmwin_basic_bytes(MPI_Datatype basic, shmwin_count count, size_t *bytes)
{
    if (sizeof count == sizeof(size_t))
        return !__builtin_mul_overflow(basic->super.size, (size_t)count, bytes);
    *bytes = basic->super.size * (unsigned)count;
    return true;
}

SHMWIN_INLINE ptrdiff_t shmwin_datatype_extent(MPI_Datatype type)
{
    return type->super.ub - type->super.lb;
}

// The offset of an item's first byte.
SHMWIN_INLINE ptrdiff_t shmwin_datatype_start(MPI_Datatype type)
{
    return type->super.true_lb;
}

// Whether the items are one ascending run. The flag NO_GAPS is no help: it stays set when an empty
// member at the end of a struct widens the extent.
SHMWIN_INLINE bool shmwin_datatype_is_run(MPI_Datatype datatype, size_t count)
{
    const opal_datatype_t *type = &datatype->super;
    return SHMWIN_LIKELY(type->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS) &&
           (SHMWIN_LIKELY((size_t)type->ub - (size_t)type->lb == type->size) || count == 1);
}

// Predefined, and not a pair: it has no bounds or gaps to look at.
SHMWIN_INLINE bool shmwin_datatype_is_basic(MPI_Datatype type)
{
    return type->super.flags & OPAL_DATATYPE_FLAG_PREDEFINED;
}

SHMWIN_INLINE bool shmwin_datatype_is_predefined(MPI_Datatype type)
{
    return type->super.flags & OMPI_DATATYPE_FLAG_PREDEFINED;
}

SHMWIN_INLINE bool shmwin_datatype_is_usable(MPI_Datatype type)
{
    return type && type != MPI_DATATYPE_NULL && type->super.flags & OPAL_DATATYPE_FLAG_COMMITTED;
}

SHMWIN_INLINE bool shmwin_datatypes_have_same_basics(MPI_Datatype a, MPI_Datatype b)
{
    return a->super.bdt_used == b->super.bdt_used;
}

// The predefined datatype of all of a datatype's elements; NULL if they are of several.
SHMWIN_INLINE MPI_Datatype shmwin_datatype_element(MPI_Datatype type)
{
    return SHMWIN_LIKELY(shmwin_datatype_is_predefined(type))
               ? type
               : ompi_datatype_get_single_predefined_type_from_args(type);
}

// The Fortran handles, which unlike the host's own ids mean the same in every release.
SHMWIN_INLINE unsigned shmwin_datatype_index(MPI_Datatype type)
{
    return (unsigned)type->d_f_to_c_index;
}

SHMWIN_INLINE unsigned shmwin_op_index(MPI_Op op)
{
    return (unsigned)op->o_f_to_c_index;
}

// The type that MPI names with this index, or NULL.
MPI_Datatype shmwin_named_datatype(unsigned index);

// The named type that one from MPI_Type_create_f90_real or its kin stands for.
MPI_Datatype shmwin_named_like(MPI_Datatype predefined);

// SHMWIN_TYPES if there is none.
enum shmwin_type shmwin_representation_of(MPI_Datatype named);

// Whether the host's own MPI_Accumulate would take a reducing op on the type.
bool shmwin_host_allows(MPI_Op op, MPI_Datatype named);

const char *shmwin_datatype_name(MPI_Datatype type);
const char *shmwin_op_name(MPI_Op op);
