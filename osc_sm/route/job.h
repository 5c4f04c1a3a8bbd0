// Turns operations into the jobs of shmem/queue/, for the routes that work on cursors.
#ifndef SHMWIN_ROUTE_JOB_H
#define SHMWIN_ROUTE_JOB_H

#include "osc_sm/route/route.h"

typedef void shmwin_job_worker(const struct shmwin_operation *operation,
                               const struct shmwin_queue_job *job);

// Gives `work` one job, or two if a fetch is longer than its operand.
void shmwin_for_each_job(const struct shmwin_operation *operation, shmwin_job_worker *work);

#endif
