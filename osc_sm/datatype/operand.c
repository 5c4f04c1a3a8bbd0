#include "osc_sm/datatype/operand.h"

#include "shmem/atomic/word.h"
#include "shmem/data/reduce.h"

#include <opal/class/opal_pointer_array.h>

#define SAME_ORDER(op) \
    _Static_assert(SHMWIN_##op == OMPI_OP_BASE_FORTRAN_##op - OMPI_OP_BASE_FORTRAN_MAX, #op)
SAME_ORDER(MIN);
SAME_ORDER(SUM);
SAME_ORDER(PROD);
SAME_ORDER(LAND);
SAME_ORDER(BAND);
SAME_ORDER(LOR);
SAME_ORDER(BOR);
SAME_ORDER(LXOR);
SAME_ORDER(BXOR);
SAME_ORDER(MAXLOC);
SAME_ORDER(MINLOC);
SAME_ORDER(REPLACE);
SAME_ORDER(NO_OP);

struct shmwin_operand shmwin_operands[OMPI_DATATYPE_MPI_MAX_PREDEFINED];
uint8_t shmwin_word_codes[SHMWIN_OPERAND_SWAP + 1][OMPI_DATATYPE_MPI_MAX_PREDEFINED];

// The first of the types from `first` to `last` with that size, or SHMWIN_TYPES.
static enum shmwin_type sized(enum shmwin_type first, enum shmwin_type last, size_t size)
{
    for (enum shmwin_type type = first; type <= last; type++)
        if (shmwin_type_size(type) == size)
            return type;
    return SHMWIN_TYPES;
}

static bool is_unsigned(const ompi_datatype_t *datatype)
{
    int basic = datatype->super.id;
    return (basic >= OPAL_DATATYPE_UINT1 && basic <= OPAL_DATATYPE_UINT16) ||
           datatype->id == OMPI_DATATYPE_MPI_UNSIGNED_LONG;
}

static enum shmwin_type representation_by_class(const ompi_datatype_t *datatype)
{
    size_t size = datatype->super.size;
    switch (datatype->super.flags & OMPI_DATATYPE_FLAG_DATA_TYPE) {
    case OMPI_DATATYPE_FLAG_DATA_FLOAT:
        return sized(SHMWIN_F32, SHMWIN_COMPLEX_F32 - 1, size);
    case OMPI_DATATYPE_FLAG_DATA_COMPLEX:
        return sized(SHMWIN_COMPLEX_F32, SHMWIN_I16_I32 - 1, size);
    default:
        return sized(is_unsigned(datatype) ? SHMWIN_U8 : SHMWIN_I8, SHMWIN_U64, size);
    }
}

static enum shmwin_type representation(const ompi_datatype_t *datatype)
{
    bool wide = datatype->super.size > sizeof(uint64_t);
    switch (datatype->id) {
    case OMPI_DATATYPE_MPI_OFFSET: // Open MPI has it as unsigned
        return SHMWIN_I64;
    case OMPI_DATATYPE_MPI_LONG_DOUBLE:
        return SHMWIN_LONG_DOUBLE;
    case OMPI_DATATYPE_MPI_LONG_DOUBLE_COMPLEX:
    case OMPI_DATATYPE_MPI_C_LONG_DOUBLE_COMPLEX:
        return SHMWIN_COMPLEX_LONG_DOUBLE;
    case OMPI_DATATYPE_MPI_SHORT_INT:
        return SHMWIN_I16_I32;
    case OMPI_DATATYPE_MPI_2INT:
    case OMPI_DATATYPE_MPI_2INTEGER:
        return wide ? SHMWIN_I64_I64 : SHMWIN_I32_I32;
    case OMPI_DATATYPE_MPI_LONG_INT:
        return SHMWIN_I64_I32;
    case OMPI_DATATYPE_MPI_FLOAT_INT:
        return SHMWIN_F32_I32;
    case OMPI_DATATYPE_MPI_2REAL:
    case OMPI_DATATYPE_MPI_2DBLPREC:
        return wide ? SHMWIN_F64_F64 : SHMWIN_F32_F32;
    case OMPI_DATATYPE_MPI_DOUBLE_INT:
        return SHMWIN_F64_I32;
    case OMPI_DATATYPE_MPI_LONG_DOUBLE_INT:
        return SHMWIN_LONG_DOUBLE_I32;
    default:
        return representation_by_class(datatype);
    }
}

static bool host_allows(enum shmwin_op op, const ompi_datatype_t *datatype)
{
    const ompi_op_t *host_op =
        opal_pointer_array_get_item(ompi_op_f_to_c_table, (int)op + OMPI_OP_BASE_FORTRAN_MAX);
    int kind = ompi_op_ddt_map[datatype->id];
    return kind >= 0 && host_op->o_func.intrinsic.fns[kind];
}

static struct shmwin_operand describe(const ompi_datatype_t *datatype)
{
    enum shmwin_type type = representation(datatype);
    if (type == SHMWIN_TYPES || shmwin_type_size(type) != datatype->super.size)
        return (struct shmwin_operand){0};
    unsigned ops = 1U << SHMWIN_REPLACE | 1U << SHMWIN_NO_OP;
    for (enum shmwin_op op = SHMWIN_MAX; op < SHMWIN_REPLACE; op++)
        if (host_allows(op, datatype) && shmwin_reducer_for(op, type))
            ops |= 1U << op;
    return (struct shmwin_operand){.type = (uint16_t)type, .ops = (uint16_t)ops};
}

static void enter(int id, const ompi_datatype_t *datatype)
{
    struct shmwin_operand operand = shmwin_operands[id] = describe(datatype);
    for (enum shmwin_op op = SHMWIN_MAX; op < SHMWIN_OPS; op++)
        shmwin_word_codes[op][id] = operand.ops >> op & 1 ? shmwin_word_code(op, operand.type) : 0;
    size_t size = datatype->super.size;
    if (operand.ops & SHMWIN_SWAPPABLE_OPS && (size == 4 || size == 8))
        shmwin_word_codes[SHMWIN_OPERAND_SWAP][id] =
            (uint8_t)SHMWIN_WORD_CODE(SHMWIN_COMPARE, size);
}

void shmwin_operands_init(void)
{
    for (int id = 0; id < OMPI_DATATYPE_MAX_PREDEFINED; id++)
        if (ompi_datatype_basicDatatypes[id])
            enter(id, ompi_datatype_basicDatatypes[id]);
}
