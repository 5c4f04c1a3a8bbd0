// Turns operations into the work of shmem/queue/, for the routes that work on cursors.
#pragma once

#include "osc_sm/windows/route/route.h"

typedef void shmwin_worker(const struct shmwin_operation *operation,
                           const struct shmwin_queue_work *work);

// Calls `worker` once. If a fetch is longer than its operand, a second call fetches the rest.
void shmwin_for_each_work(const struct shmwin_operation *operation, shmwin_worker *worker);
