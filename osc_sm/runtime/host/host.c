#include "osc_sm/runtime/host/host.h"

#include <ompi/runtime/mpiruntime.h>
#include <opal/class/opal_object.h>
#include <opal/runtime/opal_progress.h>

extern struct ompi_request_t ompi_request_empty;

#if OMPI_MAJOR_VERSION >= 5

// No header declares this. Like every symbol that only some series have, it is weak, so that
// another series can still load us and the user gets a message that we do not fit.
extern int32_t ompi_instance_count __attribute__((weak));

bool shmwin_host_progress(void)
{
    return opal_progress() > 0;
}

// MPI_Finalize may have come and gone while a session lives on.
bool shmwin_host_is_finalizing(void)
{
    return ompi_instance_count == 0;
}

bool shmwin_host_is_survivable(int status)
{
    return status == MPI_ERR_REVOKED || status == MPI_ERR_PROC_FAILED ||
           status == MPI_ERR_PROC_FAILED_PENDING;
}

#else

bool shmwin_host_progress(void)
{
    opal_progress();
    return false;
}

bool shmwin_host_is_finalizing(void)
{
    int finalized;
    PMPI_Finalized(&finalized);
    return finalized;
}

bool shmwin_host_is_survivable(int status)
{
    (void)status;
    return false;
}

#endif

bool shmwin_host_add_progress(int (*poll)(void))
{
    return opal_progress_register(poll) == OPAL_SUCCESS;
}

bool shmwin_host_add_rare_progress(int (*poll)(void))
{
    return opal_progress_register_lp(poll) == OPAL_SUCCESS;
}

void shmwin_host_remove_progress(int (*poll)(void))
{
    opal_progress_unregister(poll);
}

const bool *shmwin_host_threads_flag(void)
{
    return &opal_uses_threads;
}

bool shmwin_host_is_single_threaded(void)
{
    return ompi_mpi_thread_provided == MPI_THREAD_SINGLE && !opal_uses_threads;
}

bool shmwin_host_is_oversubscribed(void)
{
    return opal_progress_yield_when_idle;
}

// Profiling tools do not wrap this function, so it lies in the library with MPI's bindings, which
// from 6.0 on is a separate one.
const void *shmwin_host_library(void)
{
    return (const void *)(uintptr_t)PMPI_Get_version;
}

MPI_Request shmwin_host_finished_request(void)
{
    return &ompi_request_empty;
}

void shmwin_host_retain_group(MPI_Group group)
{
    OBJ_RETAIN(group);
}

void shmwin_host_release_group(MPI_Group group)
{
    OBJ_RELEASE(group);
}
