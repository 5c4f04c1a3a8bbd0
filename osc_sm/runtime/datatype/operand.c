#include "osc_sm/runtime/datatype/operand.h"

#include "shmem/atomic/word.h"
#include "shmem/data/reduce.h"

struct shmwin_operands shmwin_operands;

static MPI_Op handle_of(enum shmwin_op op)
{
    MPI_Op handles[SHMWIN_OPS] = {
        [SHMWIN_MAX] = MPI_MAX,         [SHMWIN_MIN] = MPI_MIN,       [SHMWIN_SUM] = MPI_SUM,
        [SHMWIN_PROD] = MPI_PROD,       [SHMWIN_LAND] = MPI_LAND,     [SHMWIN_BAND] = MPI_BAND,
        [SHMWIN_LOR] = MPI_LOR,         [SHMWIN_BOR] = MPI_BOR,       [SHMWIN_LXOR] = MPI_LXOR,
        [SHMWIN_BXOR] = MPI_BXOR,       [SHMWIN_MAXLOC] = MPI_MAXLOC, [SHMWIN_MINLOC] = MPI_MINLOC,
        [SHMWIN_REPLACE] = MPI_REPLACE, [SHMWIN_NO_OP] = MPI_NO_OP};
    return handles[op];
}

static struct shmwin_operand describe(MPI_Datatype named)
{
    enum shmwin_type type = shmwin_representation_of(named);
    if (type == SHMWIN_TYPES)
        return (struct shmwin_operand){0};
    unsigned ops = 1U << SHMWIN_REPLACE | 1U << SHMWIN_NO_OP;
    for (enum shmwin_op op = SHMWIN_MAX; op < SHMWIN_REPLACE; op++)
        if (shmwin_host_allows(handle_of(op), named) && shmwin_reducer_for(op, type))
            ops |= 1U << op;
    return (struct shmwin_operand){.type = (uint16_t)type, .ops = (uint16_t)ops};
}

static void enter(unsigned index, MPI_Datatype named)
{
    struct shmwin_operand operand = shmwin_operands.types[index] = describe(named);
    for (enum shmwin_op op = SHMWIN_MAX; op < SHMWIN_OPS; op++)
        if (shmwin_operand_allows(operand, op))
            shmwin_operands.word_codes[op][index] = shmwin_word_code(op, operand.type);
    size_t size = shmwin_datatype_size(named);
    if (operand.ops & SHMWIN_SWAPPABLE_OPS && (size == 4 || size == 8))
        shmwin_operands.word_codes[SHMWIN_OPERAND_SWAP][index] =
            (uint8_t)SHMWIN_WORD_CODE(SHMWIN_COMPARE, size);
}

void shmwin_operands_init(void)
{
    memset(shmwin_operands.ops, SHMWIN_OPS, sizeof shmwin_operands.ops);
    for (enum shmwin_op op = SHMWIN_MAX; op < SHMWIN_OPS; op++)
        if (shmwin_op_index(handle_of(op)) < SHMWIN_NAMED_OPS)
            shmwin_operands.ops[shmwin_op_index(handle_of(op))] = (uint8_t)op;
    for (unsigned index = 0; index < SHMWIN_NAMED_TYPES; index++)
        if (shmwin_named_datatype(index))
            enter(index, shmwin_named_datatype(index));
}

struct shmwin_operand shmwin_operand_of(MPI_Datatype type)
{
    MPI_Datatype element = shmwin_datatype_element(type);
    if (!element)
        return (struct shmwin_operand){0};
    struct shmwin_operand operand = shmwin_named_operand(element);
    MPI_Datatype named = operand.ops ? NULL : shmwin_named_like(element);
    return named && shmwin_datatype_size(named) == shmwin_datatype_size(element)
               ? shmwin_named_operand(named)
               : operand;
}
