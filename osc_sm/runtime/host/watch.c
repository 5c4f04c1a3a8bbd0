#include "osc_sm/runtime/host/watch.h"

#include "osc_sm/runtime/host/datatype.h"
#include "osc_sm/runtime/host/window.h"

static opal_class_t watched_window, watched_type;
static void (*_Atomic on_window)(void *), (*_Atomic on_type)(void *);

static void destroy_window(opal_object_t *object)
{
    on_window(object);
}

static void destroy_type(opal_object_t *object)
{
    on_type(object);
}

static void derive(opal_class_t *class, opal_class_t *parent, opal_destruct_t destructor)
{
    *class = (opal_class_t){.cls_name = parent->cls_name,
                            .cls_parent = parent,
                            .cls_destruct = destructor,
                            .cls_sizeof = parent->cls_sizeof};
    opal_class_initialize(class);
}

void shmwin_host_start_watching(void)
{
    derive(&watched_window, OBJ_CLASS(ompi_win_t), destroy_window);
    derive(&watched_type, OBJ_CLASS(ompi_datatype_t), destroy_type);
}

void shmwin_host_watch_window(MPI_Win win, void (*on_destroy)(void *win))
{
    on_window = on_destroy;
    ((opal_object_t *)win)->obj_class = &watched_window;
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
