#include "osc_sm/runtime/datatype/typemap.h"

#include "osc_sm/runtime/datatype/plan_cache.h"
#include "osc_sm/runtime/host/description.h"

int shmwin_typemap_plan(struct shmwin_typemap *typemap, MPI_Datatype type)
{
    struct shmwin_buffer *buffer = &typemap->buffer;
    buffer->plan = &typemap->plan;
    int error = shmwin_flatten_steps(type) > SHMWIN_TYPEMAP_STEPS
                    ? shmwin_plan_cache_get(type, &buffer->plan)
                    : shmwin_flatten(type, typemap->steps, typemap->entries, &typemap->plan);
    if (error)
        return error;
    // The plan's own bounds, unlike the datatype's, are checked for overflow.
    typemap->span = buffer->plan->span;
    return shmwin_span_repeat(&typemap->span, buffer->items, buffer->plan->extent)
               ? MPI_SUCCESS
               : MPI_ERR_RMA_RANGE;
}
