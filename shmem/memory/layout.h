// Where each rank's piece of a window lies in its file.
#pragma once

#include "shmem/base.h"

struct shmwin_piece {
    size_t offset;
    size_t bytes;
};

struct shmwin_layout_request {
    size_t start;     // the file's bytes before this offset are the caller's
    size_t alignment; // a power of two, or 0; a page is the least that is given
    bool contiguous;  // one run without padding, else a page boundary before every piece
};

// The part of the file that the pieces take.
struct shmwin_stretch {
    size_t begin;     // offset of the first byte of data
    size_t end;       // offset after the last one
    size_t bytes;     // sum of the pieces
    size_t alignment; // at which to map the file
    bool contiguous;
};

// Sets each piece's offset from the sizes. An empty piece takes no room and gets the running
// offset. A run or piece that can hold a huge page starts on one. Returns 0 or -EOVERFLOW.
int shmwin_lay_out(struct shmwin_layout_request request, struct shmwin_piece *pieces, size_t count,
                   struct shmwin_stretch *span);

size_t shmwin_page_size(void);
size_t shmwin_huge_page_size(void);
