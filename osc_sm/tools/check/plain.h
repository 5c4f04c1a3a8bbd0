// A program's own loads and stores, and its messages' buffers. The caller has the checker's mutex.
#pragma once

#include "osc_sm/tools/check/runtime.h"
#include "osc_sm/tools/race/shadow.h"

void shmwin_plain_access(enum shmwin_touch kind, uint32_t site, uintptr_t start, size_t bytes);

// For struct shmwin_runtime.
void shmwin_plain_run(uintptr_t pc, uintptr_t start, size_t bytes, bool writes);
void shmwin_plain_signal(uintptr_t address, enum shmwin_signal_access access);
