#include "tests/bench/window.h"

#include <string.h>

#include "tests/bench/fail.h"

enum kind kind_named(const char *name)
{
    static const char *const names[] = {
        [SHARED] = "shared",       [ALLOCATE] = "allocate", [CREATE] = "create",
        [ALLOC_MEM] = "alloc_mem", [REMAP] = "remap",       [DYNAMIC] = "dynamic",
    };
    for (enum kind kind = SHARED; kind <= DYNAMIC; kind++)
        if (strcmp(name, names[kind]) == 0)
            return kind;
    fail("unknown kind of window", name);
}

static void alloc_from_pool(struct window *w, MPI_Aint size)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpool_hints", "mpool=shmwin");
    MPI_Alloc_mem(size, info, &w->base);
    MPI_Info_free(&info);
}

static void create_remapped(struct window *window, MPI_Aint size)
{
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "shmwin_remap", "true");
    MPI_Win_create(window->base, size, 1, hints, MPI_COMM_WORLD, &window->handle);
    MPI_Info_free(&hints);
}

struct window window_open(enum kind kind, size_t bytes)
{
    struct window w = {.kind = kind};
    MPI_Aint size = (MPI_Aint)bytes;
    switch (kind) {
    case SHARED:
        MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.base, &w.handle);
        break;
    case ALLOCATE:
        MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.base, &w.handle);
        break;
    case CREATE:
        w.base = allocated(malloc(bytes));
        MPI_Win_create(w.base, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.handle);
        break;
    case ALLOC_MEM:
        alloc_from_pool(&w, size);
        MPI_Win_create(w.base, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.handle);
        break;
    case REMAP:
        w.base = allocated(aligned_alloc(PAGE, bytes));
        create_remapped(&w, size);
        break;
    case DYNAMIC:
        w.base = allocated(malloc(bytes));
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &w.handle);
        MPI_Win_attach(w.handle, w.base, size);
        break;
    }
    return w;
}

void window_close(struct window *window)
{
    if (window->kind == DYNAMIC)
        MPI_Win_detach(window->handle, window->base);
    MPI_Win_free(&window->handle);
    if (window->kind == ALLOC_MEM)
        MPI_Free_mem(window->base);
    else if (window->kind != SHARED && window->kind != ALLOCATE)
        free(window->base);
}

MPI_Aint window_start(const struct window *window, int rank)
{
    MPI_Aint start = 0;
    if (window->kind == DYNAMIC)
        MPI_Get_address(window->base, &start);
    MPI_Bcast(&start, 1, MPI_AINT, rank, MPI_COMM_WORLD);
    return start;
}

bool window_is_shmwin(const struct window *window)
{
    MPI_Info info;
    int length, found;
    MPI_Win_get_info(window->handle, &info);
    MPI_Info_get_valuelen(info, "shmwin_version", &length, &found);
    MPI_Info_free(&info);
    return found;
}
