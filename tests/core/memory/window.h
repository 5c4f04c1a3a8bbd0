// A window's memory, made as the plug-in makes it, for the tests of placement.
#pragma once

#include "shmem/memory/placement.h"
#include "shmem/memory/segment.h"

enum { MOST_RANKS = 192 };

// The caller fills in the fields up to `localities`.
struct window {
    enum shmwin_placement placement;
    enum shmwin_huge_pages huge_pages;
    bool contiguous;
    size_t ranks;
    struct shmwin_piece pieces[MOST_RANKS];
    struct shmwin_locality localities[MOST_RANKS];

    struct shmwin_page_request request;
    struct shmwin_handle handle;
    struct shmwin_segment *segment;
};

void window_lay_out(struct window *window);

// Lays the window out, then creates and maps its file.
void window_open(struct window *window);
void window_close(struct window *window);

// Plans for this machine and places every rank's share. Returns the bytes put into huge pages.
size_t window_place(const struct window *window);

// How much of this process's shared memory the kernel has mapped as huge pages.
size_t bytes_mapped_huge(void);
