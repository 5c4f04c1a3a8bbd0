#include "osc_sm/runtime/host/watch.h"

#include "osc_sm/runtime/host/datatype.h"

static opal_class_t watched_type;
static void (*_Atomic on_type)(void *);

static void destroy_type(opal_object_t *object)
{
    on_type(object);
}

void shmwin_host_start_watching(void)
{
    opal_class_t *parent = OBJ_CLASS(ompi_datatype_t);
    watched_type = (opal_class_t){.cls_name = parent->cls_name,
                                  .cls_parent = parent,
                                  .cls_destruct = destroy_type,
                                  .cls_sizeof = parent->cls_sizeof};
    opal_class_initialize(&watched_type);
}

void shmwin_host_watch_type(MPI_Datatype type, void (*on_destroy)(void *type))
{
    if (on_type != on_destroy)
        on_type = on_destroy;
    ((opal_object_t *)type)->obj_class = &watched_type;
}

void shmwin_host_unwatch_type(MPI_Datatype type)
{
    ((opal_object_t *)type)->obj_class = OBJ_CLASS(ompi_datatype_t);
}
