// The short cuts of the accumulate family for an array, and for a patch of one. Each does the whole
// call, or nothing and returns false.
#pragma once

#include "osc_sm/runtime/datatype/operand.h"
#include "osc_sm/runtime/host/description.h"
#include "osc_sm/windows/window/hot.h"
#include "shmem/atomic/single.h"

// Any op may be given. False if the element does not have it, or has gaps.
SHMWIN_INLINE bool shmwin_choose_update(struct shmwin_update *update, MPI_Op op,
                                        MPI_Datatype element, const struct shmwin_target *target)
{
    struct shmwin_operand operand = shmwin_named_operand(element);
    *update = (struct shmwin_update){shmwin_operand_op(op), operand.type, &target->hot->stripes,
                                     target->key - target->address};
    return shmwin_operand_allows(operand, update->op) && shmwin_datatype_is_run(element, 2);
}

// The same items of a named type on all sides. `result` may be NULL.
SHMWIN_INLINE bool shmwin_try_array(const void *origin, void *result, shmwin_count count,
                                    MPI_Datatype type, const struct shmwin_target *target,
                                    ptrdiff_t disp, MPI_Op op)
{
    struct shmwin_update update;
    size_t bytes;
    uintptr_t offset;
    if (!shmwin_choose_update(&update, op, type, target) ||
        (update.op == SHMWIN_NO_OP && !result) || !shmwin_basic_bytes(type, count, &bytes) ||
        bytes >= SHMWIN_TOO_LARGE || !shmwin_reach(target->hot, target, disp, 0, bytes, &offset))
        return false;
    char *first = shmwin_address_in(target, offset);
    if (count == 1)
        shmwin_update_one(&update, first, origin, result);
    else if (result || !shmwin_try_short_run(&update, first, origin, bytes))
        shmwin_update_run(&update, first, origin, result, (size_t)count);
    return true;
}

// False unless the items are a run, or one item that is one step.
SHMWIN_INLINE bool shmwin_as_step(MPI_Datatype type, size_t count, struct shmwin_step *step,
                                  struct shmwin_span *span)
{
    size_t bytes;
    if (__builtin_mul_overflow(shmwin_datatype_size(type), count, &bytes) || !bytes)
        return false;
    if (shmwin_datatype_is_run(type, count))
        return shmwin_step_set(step, shmwin_datatype_start(type), bytes, 1, 0, span);
    return count == 1 && shmwin_flatten_steps(type) == 1 && shmwin_flatten_one(type, step, span);
}

// Accumulates into a patch, which is equal blocks at a fixed stride. The origin has blocks of the
// same size, or is contiguous.
SHMWIN_INLINE bool shmwin_try_patch(const void *origin, size_t count, MPI_Datatype type,
                                    const struct shmwin_target *target, ptrdiff_t disp,
                                    size_t target_count, MPI_Datatype target_type, MPI_Op op)
{
    struct shmwin_step from, to;
    struct shmwin_span span;
    uintptr_t low;
    if (op == MPI_NO_OP || !shmwin_datatypes_have_same_basics(type, target_type) ||
        !shmwin_as_step(type, count, &from, &span) ||
        !shmwin_as_step(target_type, target_count, &to, &span) ||
        from.size * from.count != to.size * to.count || to.size * to.count >= SHMWIN_TOO_LARGE ||
        (from.count > 1 && from.size != to.size) ||
        !shmwin_reach(target->hot, target, disp, span.low, (size_t)span.high - (size_t)span.low,
                      &low))
        return false;
    MPI_Datatype element = shmwin_datatype_element(target_type);
    struct shmwin_update update;
    if (!element || !shmwin_choose_update(&update, op, element, target) ||
        shmwin_elements[update.type].index_size || to.size & (shmwin_datatype_size(element) - 1))
        return false;
    struct shmwin_strip strip = {target->address + low + (uintptr_t)(to.offset - span.low),
                                 to.stride, to.size, to.count};
    shmwin_update_strip(&update, &strip, (uintptr_t)origin + (uintptr_t)from.offset,
                        from.count > 1 ? from.stride : (ptrdiff_t)to.size);
    return true;
}
