// What a conflict in a shadow means for the user.
#pragma once

#include "osc_sm/tools/journal/format.h"

// SHMWIN_WITHDRAWN if it is no fault. `has_shared_lock` is about the later access.
enum shmwin_verdict_of_check shmwin_verdict_on(const struct shmwin_race *race,
                                               bool has_shared_lock);
