// Ranks in the job, which are those of MPI_COMM_WORLD and also exist under MPI Sessions.
#pragma once

#include "osc_sm/runtime/host/host.h"

// Whether the host's groups are laid out as we know them. If not, all ranks below are -1.
bool shmwin_host_knows_job(void);

int shmwin_host_own_job_rank(void);
int shmwin_host_job_size(void);

// -1 for a process of another job.
int shmwin_host_job_rank(MPI_Group group, int rank);

// Differs between the jobs of one launch.
uint32_t shmwin_host_job_id(void);

// Adds to Open MPI's own counts of one-sided messages, if pml_monitoring_enable is set.
bool shmwin_host_is_monitoring(void);
void shmwin_host_monitor(int job_rank, size_t bytes, bool is_received);
