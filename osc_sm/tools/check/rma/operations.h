// What a communication call touches, and the order that flags and counters give.
#pragma once

#include "osc_sm/tools/check/accesses/pending.h"
#include "osc_sm/windows/route/operation.h"

// Before the operation, and after it. They take the checker's mutex.
struct shmwin_flight shmwin_check_before_operation(struct shmwin_watched *watched,
                                                   const struct shmwin_operation *operation);
void shmwin_check_after_operation(const struct shmwin_flight *flight,
                                  const struct shmwin_operation *operation);

// A request whose completion ends this thread's last operation locally.
MPI_Request shmwin_checked_request(void);
