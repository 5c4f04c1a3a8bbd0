// Copies between two layouts, in one pass and with no buffer between them.
#pragma once

#include "shmem/data/buffer.h"

// Copies the first `bytes` of `from`. Two sides with the same plan and items are fastest.
void shmwin_transfer_buffers(const struct shmwin_buffer *to, const struct shmwin_buffer *from,
                             size_t bytes);

// Advances both cursors by `bytes`, which both must have left.
void shmwin_transfer(struct shmwin_cursor *to, struct shmwin_cursor *from, size_t bytes);

// Copies `count` blocks of `size` > 0 bytes.
void shmwin_transfer_blocks(const struct shmwin_blocks *to, const struct shmwin_blocks *from,
                            size_t size, size_t count);
