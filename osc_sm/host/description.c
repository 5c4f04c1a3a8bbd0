#include "osc_sm/host/description.h"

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

int shmwin_flatten(MPI_Datatype datatype, struct shmwin_step *steps, int32_t *entries,
                   struct shmwin_plan *plan)
{
    const opal_datatype_t *type = &datatype->super;
    const dt_elem_desc_t *first = type->opt_desc.desc;
    ptrdiff_t extent;
    if (__builtin_sub_overflow(type->ub, type->lb, &extent))
        return MPI_ERR_RMA_RANGE;

    bool fits;
    if (shmwin_flatten_steps(datatype) == 1) {
        *plan = (struct shmwin_plan){.steps = steps, .length = 1, .extent = extent};
        fits = shmwin_flatten_one(datatype, steps, &plan->span);
    } else {
        struct shmwin_planner planner;
        shmwin_planner_start(&planner, steps, entries);
        add_entries(&planner, first, first + type->opt_desc.used);
        fits = shmwin_planner_finish(&planner, extent, plan);
    }
    return fits ? MPI_SUCCESS : MPI_ERR_RMA_RANGE;
}
