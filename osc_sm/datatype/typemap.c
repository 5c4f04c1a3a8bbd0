#include "osc_sm/datatype/typemap.h"

#include "osc_sm/datatype/flatten.h"
#include "shmem/data/transfer.h"

static int find_plan(struct shmwin_typemap *layout, ompi_datatype_t *datatype)
{
    if (shmwin_flatten_steps(datatype) > SHMWIN_TYPEMAP_STEPS)
        return shmwin_plan_cache_get(datatype, &layout->plan);
    layout->plan = &layout->own;
    return shmwin_flatten(datatype, layout->steps, layout->entries, &layout->own);
}

int shmwin_typemap_open(struct shmwin_typemap *layout, ompi_datatype_t *datatype, size_t count)
{
    layout->span = (struct shmwin_span){0, 0};
    layout->count = count;
    layout->plan = NULL;
    if (__builtin_mul_overflow(count, datatype->super.size, &layout->bytes) ||
        layout->bytes > PTRDIFF_MAX)
        return MPI_ERR_RMA_RANGE;
    if (layout->bytes == 0)
        return MPI_SUCCESS;

    if (shmwin_typemap_is_run(datatype, count)) {
        layout->span.low = datatype->super.true_lb;
        return __builtin_add_overflow(layout->span.low, layout->bytes, &layout->span.high)
                   ? MPI_ERR_RMA_RANGE
                   : MPI_SUCCESS;
    }
    int error = find_plan(layout, datatype);
    if (error)
        return error;
    // The plan's own bounds, unlike the datatype's, are checked for overflow.
    layout->span = layout->plan->span;
    return shmwin_span_repeat(&layout->span, count, layout->plan->extent) ? MPI_SUCCESS
                                                                          : MPI_ERR_RMA_RANGE;
}

void shmwin_typemap_copy(const struct shmwin_typemap *to, uintptr_t to_base,
                         const struct shmwin_typemap *from, uintptr_t from_base)
{
    struct shmwin_cursor target, source;
    shmwin_typemap_cursor(from, from_base, &source);
    if (to->plan == from->plan && to->plan) {
        shmwin_transfer_shifted(&source, to_base - from_base);
        return;
    }
    shmwin_typemap_cursor(to, to_base, &target);
    shmwin_transfer(&target, &source, from->bytes);
}
