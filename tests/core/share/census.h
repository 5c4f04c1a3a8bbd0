// What the process holds of shmwin's files, as the kernel sees it.
#pragma once

#include "shmem/base.h"

#define MIB ((size_t)1 << 20)

size_t census_descriptors(void);
size_t census_mappings(void);

// The memory that the files with an open descriptor have committed.
size_t census_file_bytes(void);

// Whether the address lies in a mapping of one of the files.
bool census_is_shared(const void *address);
