#include "shmem/sync/mutex.h"

static const bool unless_told_otherwise = true;

const bool *shmwin_threads_in_use = &unless_told_otherwise;
