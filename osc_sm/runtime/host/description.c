#include "osc_sm/runtime/host/description.h"

// A loop's `items` is the distance to the entry that ends it.
static void add_entries(struct shmwin_planner *planner, const dt_elem_desc_t *entry,
                        const dt_elem_desc_t *end)
{
    for (; entry < end; entry++) {
        if (entry->elem.common.type == OPAL_DATATYPE_LOOP) {
            const ddt_loop_desc_t *loop = &entry->loop;
            if (loop->loops) {
                struct shmwin_body outer = shmwin_planner_open_loop(planner);
                add_entries(planner, entry + 1, entry + loop->items);
                shmwin_planner_close_loop(planner, &outer, loop->loops, loop->extent);
            }
            entry += loop->items;
        } else {
            const ddt_elem_desc_t *blocks = &entry->elem;
            shmwin_planner_add(planner, blocks->disp, shmwin_block_bytes(blocks), blocks->count,
                               blocks->extent);
        }
    }
}

SHMWIN_INLINE bool is_near(ptrdiff_t offset)
{
    return offset > INT32_MIN / 16 && offset < INT32_MAX / 16;
}

// Most irregular datatypes consist of blocks of one size, a few per entry. This gives them the
// planner's result in a third of its time. Returns false for any other datatype.
static bool try_list(const opal_datatype_t *type, struct shmwin_step *step, int32_t *entries,
                     struct shmwin_span *span)
{
    const dt_elem_desc_t *first = type->opt_desc.desc, *end = first + type->opt_desc.used;
    int32_t *next = entries, low = 0, high = 0;
    for (const dt_elem_desc_t *entry = first; entry < end; entry++) {
        const ddt_elem_desc_t *blocks = &entry->elem;
        if (blocks->common.type == OPAL_DATATYPE_LOOP ||
            blocks->common.type != first->elem.common.type ||
            blocks->blocklen != first->elem.blocklen || blocks->count - 1 >= SHMWIN_PLAN_LISTED ||
            !is_near(blocks->disp) || !is_near(blocks->extent))
            return false;
        int32_t at = (int32_t)(blocks->disp - first->elem.disp);
        for (size_t i = 0; i < blocks->count; i++, at += (int32_t)blocks->extent) {
            *next++ = at;
            low = at < low ? at : low;
            high = at > high ? at : high;
        }
    }
    ptrdiff_t start = first->elem.disp, size = (ptrdiff_t)shmwin_block_bytes(&first->elem);
    if (size <= 0 || !is_near(size))
        return false;
    *step = (struct shmwin_step){(size_t)size, (size_t)(next - entries), 0, start, {entries}};
    *span = (struct shmwin_span){start + low, start + high + size};
    return true;
}

int shmwin_flatten(MPI_Datatype datatype, struct shmwin_step *steps, int32_t *entries,
                   struct shmwin_plan *plan)
{
    const opal_datatype_t *type = &datatype->super;
    const dt_elem_desc_t *first = type->opt_desc.desc;
    ptrdiff_t extent;
    if (__builtin_sub_overflow(type->ub, type->lb, &extent))
        return MPI_ERR_RMA_RANGE;

    bool fits = true;
    *plan = (struct shmwin_plan){.steps = steps, .length = 1, .extent = extent};
    if (shmwin_flatten_steps(datatype) == 1) {
        fits = shmwin_flatten_one(datatype, steps, &plan->span);
    } else if (!try_list(type, steps, entries, &plan->span)) {
        struct shmwin_planner planner;
        shmwin_planner_start(&planner, steps, entries);
        add_entries(&planner, first, first + type->opt_desc.used);
        fits = shmwin_planner_finish(&planner, extent, plan);
    }
    return fits ? MPI_SUCCESS : MPI_ERR_RMA_RANGE;
}
