#include "osc_sm/runtime/host/datatype.h"

#include <ompi/datatype/ompi_datatype_internal.h>

MPI_Datatype shmwin_named_datatype(unsigned index)
{
    MPI_Datatype type = PMPI_Type_f2c((MPI_Fint)index);
    return type && shmwin_datatype_is_predefined(type) && !type->args && type->super.size ? type
                                                                                          : NULL;
}

MPI_Datatype shmwin_named_like(MPI_Datatype predefined)
{
    return (MPI_Datatype)ompi_datatype_basicDatatypes[predefined->id];
}

// The first of the types from `first` to `last` with that size, or SHMWIN_TYPES.
static enum shmwin_type sized(enum shmwin_type first, enum shmwin_type last, size_t size)
{
    for (enum shmwin_type type = first; type <= last; type++)
        if (shmwin_type_size(type) == size)
            return type;
    return SHMWIN_TYPES;
}

// Open MPI's own flags are no guide: it has MPI_OFFSET as unsigned.
static bool is_unsigned(MPI_Datatype named)
{
    MPI_Datatype all[] = {MPI_BYTE,     MPI_UNSIGNED_CHAR, MPI_UNSIGNED_SHORT,
                          MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG,
                          MPI_UINT8_T,  MPI_UINT16_T,      MPI_UINT32_T,
                          MPI_UINT64_T, MPI_PACKED};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(all); i++)
        if (named == all[i])
            return true;
    return false;
}

enum shmwin_type shmwin_representation_of(MPI_Datatype named)
{
    size_t size = named->super.size;
    bool wide = size > sizeof(uint64_t);
    const struct {
        MPI_Datatype named;
        enum shmwin_type type;
    } special[] = {
        {MPI_LONG_DOUBLE, SHMWIN_LONG_DOUBLE}, // of the same size, Fortran's REAL*16 is binary128
        {MPI_C_LONG_DOUBLE_COMPLEX, SHMWIN_COMPLEX_LONG_DOUBLE},
        {MPI_CXX_LONG_DOUBLE_COMPLEX, SHMWIN_COMPLEX_LONG_DOUBLE},
        {MPI_SHORT_INT, SHMWIN_I16_I32},
        {MPI_2INT, SHMWIN_I32_I32},
        {MPI_2INTEGER, wide ? SHMWIN_I64_I64 : SHMWIN_I32_I32},
        {MPI_LONG_INT, SHMWIN_I64_I32},
        {MPI_FLOAT_INT, SHMWIN_F32_I32},
        {MPI_2REAL, wide ? SHMWIN_F64_F64 : SHMWIN_F32_F32},
        {MPI_2DOUBLE_PRECISION, SHMWIN_F64_F64},
        {MPI_DOUBLE_INT, SHMWIN_F64_I32},
        {MPI_LONG_DOUBLE_INT, SHMWIN_LONG_DOUBLE_I32},
    };
    for (size_t i = 0; i < SHMWIN_COUNT_OF(special); i++)
        if (named == special[i].named)
            return sized(special[i].type, special[i].type, size);
    switch (named->super.flags & OMPI_DATATYPE_FLAG_DATA_TYPE) {
    case OMPI_DATATYPE_FLAG_DATA_FLOAT:
        return sized(SHMWIN_F32, SHMWIN_COMPLEX_F32 - 1, size);
    case OMPI_DATATYPE_FLAG_DATA_COMPLEX:
        return sized(SHMWIN_COMPLEX_F32, SHMWIN_I16_I32 - 1, size);
    default:
        return sized(is_unsigned(named) ? SHMWIN_U8 : SHMWIN_I8, SHMWIN_U64, size);
    }
}

// The running library's tables may be longer than our headers say, so the empty asm hides their
// bounds from the compiler.
bool shmwin_host_allows(MPI_Op op, MPI_Datatype named)
{
    const int *kinds = ompi_op_ddt_map;
    const ompi_op_base_handler_fn_t *functions = op->o_func.intrinsic.fns;
    __asm__("" : "+r"(kinds), "+r"(functions));
    return kinds[named->id] >= 0 && functions[kinds[named->id]];
}

const char *shmwin_datatype_name(MPI_Datatype type)
{
    return type->name;
}

const char *shmwin_op_name(MPI_Op op)
{
    return op->o_name;
}
