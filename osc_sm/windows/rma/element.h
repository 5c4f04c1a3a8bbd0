// The op and the type of element of a call of the accumulate family. These return an MPI class.
#pragma once

#include "osc_sm/windows/route/operation.h"

// What Open MPI's bindings leave unchecked.
int shmwin_check_update(const struct shmwin_call *call);

// For an operation whose buffers are known, and not empty.
int shmwin_choose_element(struct shmwin_operation *operation);
