// MPI's ops and predefined datatypes in the core's terms, by table look-up.
#ifndef SHMWIN_DATATYPE_OPERAND_H
#define SHMWIN_DATATYPE_OPERAND_H

#include "osc_sm/host/host.h"
#include "shmem/data/element.h"

#include <ompi/datatype/ompi_datatype_internal.h>

struct shmwin_operand {
    uint16_t type; // enum shmwin_type
    uint16_t ops;  // bit `op` is set if the op is allowed
};

enum { SHMWIN_OPERAND_SWAP = SHMWIN_OPS }; // compare-and-swap, in place of an op

// By the id of a predefined datatype. The codes are those of shmem/atomic/word.h, or 0.
extern struct shmwin_operand shmwin_operands[OMPI_DATATYPE_MPI_MAX_PREDEFINED];
extern uint8_t shmwin_word_codes[SHMWIN_OPERAND_SWAP + 1][OMPI_DATATYPE_MPI_MAX_PREDEFINED];

// Fills the table. Open MPI's datatypes and ops must be ready, as they are in osc_init.
void shmwin_operands_init(void);

// SHMWIN_OPS for MPI_OP_NULL and user-defined ops.
SHMWIN_INLINE enum shmwin_op shmwin_operand_op(const ompi_op_t *op)
{
    unsigned index = (unsigned)op->o_f_to_c_index - OMPI_OP_BASE_FORTRAN_MAX;
    return index < SHMWIN_OPS ? (enum shmwin_op)index : SHMWIN_OPS;
}

// The predefined datatype of all of a datatype's elements; NULL if they are of several.
SHMWIN_INLINE ompi_datatype_t *shmwin_operand_element(ompi_datatype_t *datatype)
{
    return SHMWIN_LIKELY(ompi_datatype_is_predefined(datatype))
               ? datatype
               : ompi_datatype_get_single_predefined_type_from_args(datatype);
}

SHMWIN_INLINE enum shmwin_type shmwin_operand_type(const ompi_datatype_t *predefined)
{
    // Open MPI may give it the id of long double, but Fortran's REAL*16 is IEEE's binary128.
    if (SHMWIN_UNLIKELY(predefined == &ompi_mpi_real16.dt))
        return SHMWIN_F128;
    return (enum shmwin_type)shmwin_operands[predefined->id].type;
}

// For the small path. Any datatype may be given.
SHMWIN_INLINE unsigned shmwin_operand_word_code(unsigned op, const ompi_datatype_t *datatype)
{
    return SHMWIN_LIKELY(ompi_datatype_is_predefined(datatype))
               ? shmwin_word_codes[op][datatype->id]
               : 0;
}

// As for Open MPI's own MPI_Accumulate, with REPLACE and NO_OP for every type. False for
// SHMWIN_OPS.
SHMWIN_INLINE bool shmwin_operand_allows(enum shmwin_op op, const ompi_datatype_t *predefined)
{
    return shmwin_operands[predefined->id].ops >> op & 1;
}

#define SHMWIN_SWAPPABLE_OPS (1U << SHMWIN_BAND | 1U << SHMWIN_LAND)

// Whether MPI_Compare_and_swap takes the datatype: a predefined integer, logical or byte.
SHMWIN_INLINE bool shmwin_operand_swappable(const ompi_datatype_t *datatype)
{
    return ompi_datatype_is_predefined(datatype) &&
           shmwin_operands[datatype->id].ops & SHMWIN_SWAPPABLE_OPS;
}

#endif
