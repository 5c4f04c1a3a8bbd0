#include "osc_sm/collectives/rule.h"

#include "osc_sm/runtime/datatype/operand.h"

// Whether the result has the bits that Open MPI's has, in whatever order either combines.
static bool is_exact(enum shmwin_op op, enum shmwin_type type, int ranks)
{
    // Open MPI's vector code saturates a sum of 8 or 16 bits, and its scalar code wraps it.
    if (shmwin_type_is_integer(type))
        return op != SHMWIN_SUM || shmwin_type_size(type) >= sizeof(int32_t);
    if (type == SHMWIN_I32_I32 || type == SHMWIN_I64_I64)
        return true;
    // Two operands are rounded once, in either order. That does not hold for a complex product, and
    // a maximum or minimum of zeros of both signs, or with a NaN, is whichever came first.
    bool is_real = type == SHMWIN_F32 || type == SHMWIN_F64;
    bool is_complex = type == SHMWIN_COMPLEX_F32 || type == SHMWIN_COMPLEX_F64;
    return ranks == 2 && (op == SHMWIN_SUM ? is_real || is_complex : op == SHMWIN_PROD && is_real);
}

// Open MPI compares these types as signed where C has them unsigned, or the other way round.
static bool has_other_sign(MPI_Datatype type, enum shmwin_op op)
{
    return (op == SHMWIN_MAX || op == SHMWIN_MIN) &&
           (type == MPI_UNSIGNED_LONG || type == MPI_OFFSET || type == MPI_CHARACTER);
}

struct shmwin_reduction_rule shmwin_rule_for(const struct shmwin_communicator *communicator,
                                             MPI_Datatype type, MPI_Op op)
{
    struct shmwin_operand operand = shmwin_named_operand(type);
    enum shmwin_op code = shmwin_operand_op(op);
    if (code >= SHMWIN_REPLACE || !shmwin_operand_allows(operand, code) ||
        shmwin_type_size(operand.type) != shmwin_type_extent(operand.type))
        return (struct shmwin_reduction_rule){0};
    bool exact = is_exact(code, operand.type, communicator->ranks) && !has_other_sign(type, code);
    return (struct shmwin_reduction_rule){exact || communicator->mode == SHMWIN_COLLECTIVES_ALL,
                                          !exact, code, operand.type};
}
