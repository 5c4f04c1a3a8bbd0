// The windows that other components serve. They may have registered their pages with a network
// card, so those pages must stay where they are. Thread-safe.
#pragma once

#include "osc_sm/runtime/host/window.h"

// Remembers the window's memory until the window is freed. A dynamic window counts as covering
// everything.
void shmwin_foreign_note(const struct shmwin_request *request);

bool shmwin_foreign_overlaps(uintptr_t start, uintptr_t end);
