// What the handler of faults asks of the copy that it has interrupted.
#pragma once

#include "shmem/data/cursor.h"

// The bytes that the thread's current memcpy or memset reads or writes, if the address is among
// them. Otherwise the strip's size is 0.
struct shmwin_strip shmwin_copy_around(uintptr_t address, bool writes);
