// The small path of the accumulate family: a usual update of one word that is mapped here.
//
// Its cost is its number of instructions. So every way out is a jump to a function whose arguments
// fit in registers, and there is no stack frame.
#pragma once

#include "osc_sm/runtime/datatype/operand.h"
#include "osc_sm/windows/window/hot.h"
#include "shmem/atomic/word.h"

#define SHMWIN_WORD_PARAMETERS \
    const void *origin, void *result, MPI_Datatype type, const struct shmwin_target *target, \
        ptrdiff_t disp, MPI_Op op
#define SHMWIN_WORD_ARGUMENTS origin, result, type, target, disp, op

SHMWIN_NOINLINE static int shmwin_word_slowly(uint64_t operand, uint64_t expected, void *result,
                                              unsigned code, const struct shmwin_target *target,
                                              char *word)
{
    shmwin_update_word(&target->hot->stripes, target->key + ((uintptr_t)word - target->address),
                       shmwin_word_with(code, operand, expected), word, result);
    return MPI_SUCCESS;
}

// For an offset within reach.
SHMWIN_INLINE int shmwin_word_in(const struct shmwin_hot *hot, const void *origin, void *result,
                                 const void *compare, const struct shmwin_target *target,
                                 uintptr_t offset, unsigned code)
{
    char *word = shmwin_address_in(target, offset);
    struct shmwin_word_update update = shmwin_word_from(code, origin, compare);
    if (shmwin_try_word(&hot->stripes, target->key + offset, update, word, result))
        return MPI_SUCCESS;
    return shmwin_word_slowly(update.operand, update.expected, result, code, target, word);
}

// Returns from the caller if `code` is that of this update, and its target is within reach.
#define SHMWIN_RETURN_IF_WORD(action, size, compare) \
    if (SHMWIN_LIKELY(code == SHMWIN_WORD_CODE(action, size) && \
                      shmwin_reach(hot, target, disp, 0, size, &offset))) \
    return shmwin_word_in(hot, origin, result, compare, target, offset, \
                          SHMWIN_WORD_CODE(action, size))

// `op` may be NULL. `otherwise` gets what is not for this path, errors included.
SHMWIN_INLINE int shmwin_word_or(int (*otherwise)(SHMWIN_WORD_PARAMETERS),
                                 const struct shmwin_hot *hot, SHMWIN_WORD_PARAMETERS)
{
    uintptr_t offset;
    if (SHMWIN_LIKELY(op == MPI_SUM && origin)) {
        unsigned code = shmwin_operand_word_code(SHMWIN_SUM, type);
        if (result) // a fetch is most often of an integer counter, so test that first
            SHMWIN_RETURN_IF_WORD(SHMWIN_ADD_INTEGER, 8, NULL);
        SHMWIN_RETURN_IF_WORD(SHMWIN_ADD_REAL, 8, NULL);
        SHMWIN_RETURN_IF_WORD(SHMWIN_ADD_INTEGER, 8, NULL);
        SHMWIN_RETURN_IF_WORD(SHMWIN_ADD_INTEGER, 4, NULL);
        SHMWIN_RETURN_IF_WORD(SHMWIN_ADD_REAL, 4, NULL);
    } else if (op == MPI_REPLACE && origin) {
        unsigned code = shmwin_operand_word_code(SHMWIN_REPLACE, type);
        SHMWIN_RETURN_IF_WORD(SHMWIN_EXCHANGE, 8, NULL);
        SHMWIN_RETURN_IF_WORD(SHMWIN_EXCHANGE, 4, NULL);
    } else if (op == MPI_NO_OP && result) {
        unsigned code = shmwin_operand_word_code(SHMWIN_NO_OP, type);
        SHMWIN_RETURN_IF_WORD(SHMWIN_FETCH, 8, NULL);
        SHMWIN_RETURN_IF_WORD(SHMWIN_FETCH, 4, NULL);
    }
    return otherwise(SHMWIN_WORD_ARGUMENTS);
}

#define SHMWIN_SWAP_PARAMETERS \
    const void *origin, const void *compare, void *result, MPI_Datatype type, \
        const struct shmwin_target *target, ptrdiff_t disp

SHMWIN_INLINE int shmwin_swap_or(int (*otherwise)(SHMWIN_SWAP_PARAMETERS),
                                 const struct shmwin_hot *hot, SHMWIN_SWAP_PARAMETERS)
{
    uintptr_t offset;
    if (SHMWIN_LIKELY(origin && compare && result)) {
        unsigned code = shmwin_operand_word_code(SHMWIN_OPERAND_SWAP, type);
        SHMWIN_RETURN_IF_WORD(SHMWIN_COMPARE, 8, compare);
        SHMWIN_RETURN_IF_WORD(SHMWIN_COMPARE, 4, compare);
    }
    return otherwise(origin, compare, result, type, target, disp);
}
