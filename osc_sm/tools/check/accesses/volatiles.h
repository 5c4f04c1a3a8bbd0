// A volatile word counts as a flag, whose writes release and whose reads acquire. But programs also
// keep data behind volatile pointers, which shows in two ways that no flag does: one rank updates a
// word many times in a row, or walks through a long array. The caller has the checker's mutex.
#pragma once

#include "shmem/base.h"

// Before the access.
void shmwin_volatile_access(uintptr_t address, size_t bytes, bool writes, uint32_t site);
