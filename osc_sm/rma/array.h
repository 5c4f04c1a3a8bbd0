// Short cuts of the accumulate family, for an array or a patch of one whose target is mapped here
// in an open epoch. Each does the whole call, or nothing and returns false.
#ifndef SHMWIN_ARRAY_H
#define SHMWIN_ARRAY_H

#include "osc_sm/datatype/flatten.h"
#include "osc_sm/datatype/operand.h"
#include "osc_sm/route/route.h"
#include "shmem/atomic/single.h"
#include "shmem/data/reduce.h"

// Any op may be given. False if the type does not have it.
SHMWIN_INLINE bool shmwin_choose_update(struct shmwin_update *update, const ompi_op_t *op,
                                        const ompi_datatype_t *predefined,
                                        struct shmwin_window *window,
                                        const struct shmwin_peer *peer)
{
    *update = (struct shmwin_update){op ? shmwin_operand_op(op) : SHMWIN_OPS,
                                     shmwin_operand_type(predefined), &window->stripes,
                                     peer->key - peer->address};
    return shmwin_operand_allows(update->op, predefined);
}

static inline bool shmwin_try_array(const void *origin, void *result, int count,
                                    const ompi_datatype_t *type, int rank, ptrdiff_t disp,
                                    const ompi_op_t *op, const ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    const struct shmwin_peer *peer = shmwin_peer_of(window, rank);
    struct shmwin_update update;
    uintptr_t offset;
    if (!ompi_datatype_is_predefined(type) || !shmwin_typemap_is_run(type, 2) ||
        !shmwin_choose_update(&update, op, type, window, peer) ||
        !shmwin_reach(window, peer, disp, 0, type->super.size * (size_t)count, &offset))
        return false;
    if (count == 1)
        shmwin_update_one(&update, shmwin_address_in(peer, offset), origin, result);
    else
        shmwin_update_run(&update, shmwin_address_in(peer, offset), origin, result, (size_t)count);
    return true;
}

// The same for a short array of a basic type and an op that reduces, in fewer steps.
SHMWIN_INLINE bool shmwin_try_short_array(const void *origin, int count,
                                          const ompi_datatype_t *type,
                                          const struct shmwin_peer *peer, ptrdiff_t disp,
                                          const ompi_op_t *op)
{
    struct shmwin_update update;
    size_t bytes = type->super.size * (unsigned)count;
    uintptr_t offset;
    if (!bytes || !opal_datatype_is_predefined(&type->super) ||
        !shmwin_choose_update(&update, op, type, peer->window, peer) ||
        update.op >= SHMWIN_REPLACE || !shmwin_reach(peer->window, peer, disp, 0, bytes, &offset) ||
        (peer->key + offset) % SHMWIN_GRANULE + bytes > SHMWIN_GRANULE)
        return false;
    shmwin_reducer *reduce = shmwin_reducer_for(update.op, update.type);
    struct shmwin_stripe *stripe = shmwin_stripes_own(update.stripes, peer->key + offset);
    reduce(peer->address + offset, 0, (uintptr_t)origin, 0, bytes, 1);
    shmwin_stripes_release(update.stripes, stripe);
    return true;
}

// False unless the items are a run, or one item that is one step.
SHMWIN_INLINE bool shmwin_as_step(const ompi_datatype_t *type, int count, struct shmwin_step *step,
                                  struct shmwin_span *span)
{
    size_t bytes;
    if (__builtin_mul_overflow(type->super.size, (size_t)count, &bytes) || !bytes)
        return false;
    if (shmwin_typemap_is_run(type, (size_t)count))
        return shmwin_step_set(step, type->super.true_lb, bytes, 1, 0, span);
    return count == 1 && shmwin_flatten_steps(type) == 1 && shmwin_flatten_one(type, step, span);
}

// The origin is a like patch, or packed.
SHMWIN_INLINE bool shmwin_try_patch(const void *origin, int count, const ompi_datatype_t *type,
                                    int rank, ptrdiff_t disp, int target_count,
                                    ompi_datatype_t *target_type, const ompi_op_t *op,
                                    const ompi_win_t *win)
{
    struct shmwin_window *window = shmwin_window_of(win);
    const struct shmwin_peer *peer = shmwin_peer_of(window, rank);
    struct shmwin_step from, to;
    struct shmwin_span span;
    uintptr_t low;
    if (type->super.bdt_used != target_type->super.bdt_used ||
        !shmwin_as_step(type, count, &from, &span) ||
        !shmwin_as_step(target_type, target_count, &to, &span) ||
        from.size * from.count != to.size * to.count || (from.count > 1 && from.size != to.size) ||
        !shmwin_reach(window, peer, disp, span.low, (size_t)span.high - (size_t)span.low, &low))
        return false;
    const ompi_datatype_t *element = shmwin_operand_element(target_type);
    struct shmwin_update update;
    if (!element || !shmwin_choose_update(&update, op, element, window, peer) ||
        shmwin_elements[update.type].index_size || to.size & (element->super.size - 1))
        return false;
    struct shmwin_strip target = {peer->address + low + (uintptr_t)(to.offset - span.low),
                                  to.stride, to.size, to.count};
    shmwin_update_strip(&update, &target, (uintptr_t)origin + (uintptr_t)from.offset,
                        from.count > 1 ? from.stride : (ptrdiff_t)to.size);
    return true;
}

#endif
