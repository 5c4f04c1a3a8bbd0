// A program's own loads and stores, and those of the calls that it gives a buffer. The caller has
// the checker's mutex.
#pragma once

#include "osc_sm/tools/check/accesses/watched.h"

// Checks an access to a strip of this process's addresses, and keeps it.
void shmwin_plain_access(struct shmwin_strip strip, struct shmwin_access access);

// For a word that one instruction writes over and over. It finds false sharing.
void shmwin_plain_hot_write(uintptr_t address, size_t bytes, uint32_t site);
