// The accumulate family in full generality: every check, datatype and route.
#ifndef SHMWIN_UPDATE_H
#define SHMWIN_UPDATE_H

#include "osc_sm/route/route.h"

// The call's result has no type unless it `fetches`.
int shmwin_update(const struct shmwin_call *call, bool fetches);

int shmwin_swap(const struct shmwin_call *call, const void *compare);

#endif
