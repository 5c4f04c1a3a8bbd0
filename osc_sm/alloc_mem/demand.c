#include "osc_sm/alloc_mem/demand.h"

#include "osc_sm/alloc_mem/imports.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

static atomic_bool calls_alloc_mem, calls_free_mem, exposes_memory, needs_heap, has_plain_free;

static bool starts_with(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

// In the spelling of C, Fortran or the profiling interface.
static bool is_mpi_call(const char *name, const char *call)
{
    return starts_with(name + (*name == 'p' || *name == 'P'), call);
}

// These import their calls whatever the program uses.
static bool is_part_of_mpi(const char *file)
{
    return starts_with(file, "libmpi_mpifh") || starts_with(file, "libmpi_usempi") ||
           starts_with(file, "libmpi_cxx") || starts_with(file, "libmpi.") ||
           starts_with(file, "libshmwin_") || starts_with(file, "mca_");
}

// gfortran treats a coarray's components as its own: it frees and allocates them again, and peers
// find them only if the address stays the same. A runtime that is linked statically shows in a
// Fortran executable that attaches memory through C's call.
static bool shows_coarrays(const char *name, const char *file)
{
    static atomic_bool is_fortran, attaches;
    if (!*file && strcmp(name, "_gfortran_set_args") == 0)
        is_fortran = true;
    if (!*file && strcmp(name, "MPI_Win_attach") == 0)
        attaches = true;
    return (is_fortran && attaches) || strcmp(name, "_gfortran_caf_register") == 0;
}

static void note_import(const struct shmwin_import *import)
{
    const char *name = import->name, *file = basename(import->object->dlpi_name);
    // Valgrind checks only the heap.
    if (starts_with(file, "vgpreload_") || shows_coarrays(name, file))
        needs_heap = true;
    if (!*file && !import->call_slot && strcmp(name, "free") == 0)
        has_plain_free = true; // the executable's calls of it cannot be redirected
    if (!is_mpi_call(name, "mpi_") || is_part_of_mpi(file))
        return;
    if (is_mpi_call(name, "mpi_alloc_mem"))
        calls_alloc_mem = true;
    if (is_mpi_call(name, "mpi_free_mem"))
        calls_free_mem = true;
    if (is_mpi_call(name, "mpi_win_create") || is_mpi_call(name, "mpi_win_attach"))
        exposes_memory = true;
}

void shmwin_demand_note_window(void)
{
    exposes_memory = true;
}

// Sanitizers too check only the heap.
__attribute__((constructor)) static void look_for_sanitizer(void)
{
    needs_heap = dlsym(RTLD_DEFAULT, "__sanitizer_get_allocated_size");
}

// A program that calls MPI through dlsym, as Julia's do, shows nothing, and may do anything.
bool shmwin_demand_exists(void)
{
    static _Atomic unsigned long long loads_seen;
    shmwin_imports_visit_new(&loads_seen, note_import);
    bool would_abort = calls_alloc_mem && !calls_free_mem && has_plain_free;
    return !needs_heap && !would_abort && (exposes_memory || !calls_alloc_mem);
}
