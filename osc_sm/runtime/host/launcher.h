// What the launcher has told this process about its node. Each is looked up once.
#pragma once

#include <stdbool.h>

// The job's ranks on this node; 0 if the launcher does not say.
int shmwin_host_ranks_on_node(void);

// Whether the launcher has bound this rank within one NUMA node. Only mpirun passes that on; under
// srun this is false.
bool shmwin_host_binds_to_one_numa_node(void);
