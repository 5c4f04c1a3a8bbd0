#include "osc_sm/runtime/host/job.h"

#include <ompi/group/group.h>
#include <ompi/proc/proc.h>

#include <dlfcn.h>
#include <stdlib.h>

#if OMPI_MAJOR_VERSION < 5
#pragma weak ompi_group_get_proc_ptr_raw
#endif

static void (*record_osc)(int world_rank, size_t bytes, int direction);

bool shmwin_host_knows_job(void)
{
    return OBJ_CLASS(ompi_group_t)->cls_sizeof == sizeof(ompi_group_t) &&
           OBJ_CLASS(opal_proc_t)->cls_sizeof == sizeof(opal_proc_t);
}

int shmwin_host_own_job_rank(void)
{
    return shmwin_host_knows_job() ? (int)opal_proc_local_get()->proc_name.vpid : -1;
}

// Communicators do not exist yet when a component starts, so this reads what mpirun or srun has put
// in the environment.
int shmwin_host_job_size(void)
{
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    size = size ? size : getenv("SLURM_STEP_NUM_TASKS");
    return size ? (int)strtol(size, NULL, 10) : 1;
}

uint32_t shmwin_host_job_id(void)
{
    return shmwin_host_knows_job() ? opal_proc_local_get()->proc_name.jobid : 0;
}

int shmwin_host_job_rank(MPI_Group group, int rank)
{
    if (!shmwin_host_knows_job())
        return -1;
    opal_process_name_t name = ompi_group_get_proc_name(group, rank);
    return name.jobid == shmwin_host_job_id() ? (int)name.vpid : -1;
}

// In 4.1 these are in a library of their own, which is loaded only with its components.
bool shmwin_host_is_monitoring(void)
{
    static const int *is_enabled;
    static _Atomic bool has_looked;
    if (!has_looked) {
        is_enabled = dlsym(RTLD_DEFAULT, "mca_common_monitoring_enabled");
        record_osc = (void (*)(int, size_t, int))(uintptr_t)dlsym(
            RTLD_DEFAULT, "mca_common_monitoring_record_osc");
        has_looked = true;
    }
    return is_enabled && *is_enabled && record_osc;
}

void shmwin_host_monitor(int job_rank, size_t bytes, bool is_received)
{
    record_osc(job_rank, bytes, is_received);
}
