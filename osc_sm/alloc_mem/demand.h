// Whether the pool would do this process any good. Shared memory is never quite the heap, so a
// program that cannot gain from it does not get it.
#pragma once

#include <stdbool.h>

void shmwin_demand_note_window(void);

bool shmwin_demand_exists(void);
