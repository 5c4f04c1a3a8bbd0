// A window's memory, made as the plug-in makes it, for the tests of placement.
#pragma once

#include "shmem/memory/placement.h"

enum { MOST_RANKS = 192 };

// The caller fills in the fields up to `pieces`.
struct window {
    enum shmwin_placement placement;
    enum shmwin_huge_pages huge_pages;
    bool contiguous, is_launched_on_one_node;
    size_t ranks;
    struct shmwin_piece pieces[MOST_RANKS];

    struct shmwin_page_request request;
    struct shmwin_handle handle;
    enum shmwin_page_reason offer;
    struct shmwin_segment *segment;
};

void window_lay_out(struct window *window);

// Lays the window out, then creates and maps its file.
void window_open(struct window *window);
void window_close(struct window *window);

// Plans for this machine and places one rank's piece. Returns its bytes in huge pages.
size_t window_place(struct window *window, size_t rank, size_t allowance);
