#include "osc_sm/datatype/flatten.h"

#include <opal/datatype/opal_datatype_internal.h>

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
            size_t element = opal_datatype_basicDatatypes[blocks->common.type]->size;
            shmwin_planner_add(planner, blocks->disp, blocks->blocklen * element, blocks->count,
                               blocks->extent);
        }
    }
}

int shmwin_flatten(const ompi_datatype_t *datatype, struct shmwin_step *steps, int32_t *entries,
                   struct shmwin_plan *plan)
{
    const opal_datatype_t *type = &datatype->super;
    struct shmwin_planner planner;
    ptrdiff_t extent;
    shmwin_planner_start(&planner, steps, entries);
    add_entries(&planner, type->opt_desc.desc, type->opt_desc.desc + type->opt_desc.used);
    bool fits = !__builtin_sub_overflow(type->ub, type->lb, &extent) &&
                shmwin_planner_finish(&planner, extent, plan);
    return fits ? MPI_SUCCESS : MPI_ERR_RMA_RANGE;
}
