// Touches pages ahead of a helper, because Linux puts a page on the NUMA node of the process that
// touches it first.
#pragma once

#include "shmem/large/piece.h"

// Reads or writes one of the piece's bytes on each of its pages. No value changes.
void shmwin_touch_pages(const struct shmwin_buffer *buffer, struct shmwin_slice piece, bool writes);
