// Copies between two layouts, in one pass and with no buffer between them.
#ifndef SHMWIN_DATA_TRANSFER_H
#define SHMWIN_DATA_TRANSFER_H

#include "shmem/data/cursor.h"

// Advances both cursors by `bytes`, which both must have left.
void shmwin_transfer(struct shmwin_cursor *to, struct shmwin_cursor *from, size_t bytes);

// Copies the bytes of a new cursor to the same layout, `distance` bytes further on.
void shmwin_transfer_shifted(struct shmwin_cursor *from, uintptr_t distance);

// Copies `count` blocks of `size` > 0 bytes.
void shmwin_transfer_blocks(const struct shmwin_blocks *to, const struct shmwin_blocks *from,
                            size_t size, size_t count);

#endif
