#include "osc_sm/runtime/host/fit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "osc_sm/runtime/host/window.h"

#include <ompi/group/group.h>
#include <opal/mca/base/base.h>
#include <opal/mca/mpool/base/mpool_base_tree.h>

#define TEXT_OF(number) #number
#define SERIES(major, minor) "Open MPI v" TEXT_OF(major) "." TEXT_OF(minor) "."

static const char series[] = SERIES(OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION);

bool shmwin_host_speaks_for_job(void)
{
    const char *rank = getenv("PMIX_RANK");
    return !rank || !strcmp(rank, "0");
}

bool shmwin_host_step_aside(const char *reason)
{
    char running[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    PMPI_Get_library_version(running, &length);
    if (shmwin_host_speaks_for_job())
        fprintf(stderr,
                "shmwin: built for %sx but loaded into %.*s%s, so it steps aside; "
                "rebuild it with this Open MPI on PATH\n",
                series, (int)strcspn(running, ","), running, reason);
    return false;
}

// Sizes differ with Open MPI's configuration: a debug build has more fields in every object.
static bool sizes_fit(void)
{
#define FITS(type) (OBJ_CLASS(type)->cls_sizeof == sizeof(type))
    return FITS(opal_object_t) && FITS(opal_infosubscriber_t) && FITS(opal_info_t) &&
           FITS(ompi_win_t) && FITS(mca_base_component_list_item_t) &&
           FITS(mca_mpool_base_tree_item_t) &&
           (OMPI_MAJOR_VERSION >= 5 || (FITS(ompi_group_t) && FITS(opal_proc_t)));
}

// In such a program the PMPI calls are those of libmpi_abi, and take the standard's handles. The
// host gives its components its own handles, and exports no way to convert them.
static bool uses_standard_abi(void)
{
    Dl_info library;
    return dladdr(dlsym(RTLD_DEFAULT, "PMPI_Allgather"), &library) &&
           strstr(library.dli_fname, "libmpi_abi");
}

bool shmwin_host_fits(const char *component)
{
    bool speaks = !strcmp(component, "osc");
    if (uses_standard_abi()) {
        if (speaks && shmwin_host_speaks_for_job())
            fputs("shmwin: this program uses MPI's standard ABI, which shmwin cannot serve, so it "
                  "steps aside; build the program with Open MPI's ordinary mpicc to use shmwin\n",
                  stderr);
        return false;
    }
    char running[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    PMPI_Get_library_version(running, &length);
    const char *misfit = strncmp(running, series, strlen(series)) != 0 ? ""
                         : !sizes_fit() ? ", whose structs have other sizes"
                                        : NULL;
    if (misfit && speaks)
        shmwin_host_step_aside(misfit);
    return !misfit;
}
