#include "tests/mpi/support/kind.h"

#include <string.h>

#include "tests/mpi/support/check.h"

#define REMAP "shmwin_remap=true"
#define DEFER_WRITES "shmwin_defer=writes"
#define DEFER_ALL "shmwin_defer=all"

// Each value of shmwin_defer meets both flavors that expose private memory.
const struct kind kinds[] = {
    {"shared", MPI_WIN_FLAVOR_SHARED, MEMORY_OWN, NULL},
    {"noncontig", MPI_WIN_FLAVOR_SHARED, MEMORY_OWN, "alloc_shared_noncontig=true"},
    {"allocate", MPI_WIN_FLAVOR_ALLOCATE, MEMORY_OWN, NULL},
    {"create_heap", MPI_WIN_FLAVOR_CREATE, MEMORY_HEAP, NULL},
    {"create_stack", MPI_WIN_FLAVOR_CREATE, MEMORY_STACK, REMAP ";" DEFER_WRITES},
    {"create_static", MPI_WIN_FLAVOR_CREATE, MEMORY_STATIC, DEFER_ALL},
    {"create_alloc_mem", MPI_WIN_FLAVOR_CREATE, MEMORY_ALLOC_MEM, NULL},
    {"create_nested", MPI_WIN_FLAVOR_CREATE, MEMORY_OTHER_WINDOW, NULL},
    {"create_remapped", MPI_WIN_FLAVOR_CREATE, MEMORY_WHOLE_PAGES, REMAP},
    {"create_partly_remapped", MPI_WIN_FLAVOR_CREATE, MEMORY_PARTIAL_PAGES, REMAP},
    {"create_by_rank", MPI_WIN_FLAVOR_CREATE, MEMORY_BY_RANK, DEFER_WRITES},
    {"dynamic_heap", MPI_WIN_FLAVOR_DYNAMIC, MEMORY_HEAP, NULL},
    {"dynamic_stack", MPI_WIN_FLAVOR_DYNAMIC, MEMORY_STACK, DEFER_ALL},
    {"dynamic_alloc_mem", MPI_WIN_FLAVOR_DYNAMIC, MEMORY_ALLOC_MEM, NULL},
    {"dynamic_nested", MPI_WIN_FLAVOR_DYNAMIC, MEMORY_OTHER_WINDOW, NULL},
    {"dynamic_partly_remapped", MPI_WIN_FLAVOR_DYNAMIC, MEMORY_PARTIAL_PAGES,
     REMAP ";" DEFER_WRITES},
    {0},
};

const struct kind *kind_named(const char *name)
{
    const struct kind *kind = kinds;
    while (kind->name && strcmp(kind->name, name) != 0)
        kind++;
    CHECK_THAT(kind->name, "there is no kind of window named \"%s\"", name);
    return kind;
}

bool kind_is_private(const struct kind *kind)
{
    return kind->memory == MEMORY_HEAP || kind->memory == MEMORY_PARTIAL_PAGES ||
           kind->memory == MEMORY_BY_RANK || kind_is_scarce(kind);
}

bool kind_is_scarce(const struct kind *kind)
{
    return kind->memory == MEMORY_STACK || kind->memory == MEMORY_STATIC;
}
