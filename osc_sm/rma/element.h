// The op and the type of element of a call of the accumulate family. These return an MPI class.
#ifndef SHMWIN_RMA_ELEMENT_H
#define SHMWIN_RMA_ELEMENT_H

#include "osc_sm/route/operation.h"

// What Open MPI's bindings leave unchecked.
int shmwin_check_update(const struct shmwin_call *call);

// For an operation whose buffers are known, and not empty.
int shmwin_choose_element(struct shmwin_operation *operation);

#endif
