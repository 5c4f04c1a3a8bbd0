// MPI's ops and predefined datatypes in the core's terms, by table look-up.
#pragma once

#include "osc_sm/runtime/host/datatype.h"

struct shmwin_operand {
    uint16_t type; // enum shmwin_type
    uint16_t ops;  // bit `op` is set if the op is allowed
};

enum {
    SHMWIN_NAMED_TYPES = 128, // no release has had a hundred
    SHMWIN_NAMED_OPS = 32,
    SHMWIN_OPERAND_SWAP = SHMWIN_OPS, // compare-and-swap, in place of an op
    SHMWIN_SWAPPABLE_OPS = 1U << SHMWIN_BAND | 1U << SHMWIN_LAND,
};

// Tables by the Fortran handle of a predefined op or datatype. The entries of other datatypes are
// zero.
struct shmwin_operands {
    uint8_t ops[SHMWIN_NAMED_OPS]; // enum shmwin_op
    struct shmwin_operand types[SHMWIN_NAMED_TYPES];
    uint8_t word_codes[SHMWIN_OPERAND_SWAP + 1][SHMWIN_NAMED_TYPES]; // of shmem/atomic/word.h
};

extern struct shmwin_operands shmwin_operands __attribute__((visibility("hidden")));

// Fills the tables from the running library.
void shmwin_operands_init(void);

// SHMWIN_OPS for NULL, MPI_OP_NULL and user-defined ops.
SHMWIN_INLINE enum shmwin_op shmwin_operand_op(MPI_Op op)
{
    return op && shmwin_op_index(op) < SHMWIN_NAMED_OPS ? shmwin_operands.ops[shmwin_op_index(op)]
                                                        : SHMWIN_OPS;
}

// Any datatype may be given; unless MPI names it, no op is allowed.
SHMWIN_INLINE struct shmwin_operand shmwin_named_operand(MPI_Datatype type)
{
    unsigned index = shmwin_datatype_index(type);
    return SHMWIN_LIKELY(index < SHMWIN_NAMED_TYPES) ? shmwin_operands.types[index]
                                                     : (struct shmwin_operand){0};
}

// The code in shmem/atomic/word.h for this op on one element of any datatype, or 0 if there is
// none.
SHMWIN_INLINE unsigned shmwin_operand_word_code(unsigned op, MPI_Datatype type)
{
    unsigned index = shmwin_datatype_index(type);
    return SHMWIN_LIKELY(index < SHMWIN_NAMED_TYPES) ? shmwin_operands.word_codes[op][index] : 0;
}

// As for Open MPI's own MPI_Accumulate, with REPLACE and NO_OP for every type. False for
// SHMWIN_OPS.
SHMWIN_INLINE bool shmwin_operand_allows(struct shmwin_operand operand, enum shmwin_op op)
{
    return operand.ops >> op & 1;
}

// The operand of the elements that a datatype is made of. If they are of several types, no op is
// allowed.
struct shmwin_operand shmwin_operand_of(MPI_Datatype type);
