// On which NUMA nodes, and in pages of which size, a window's memory lies. See docs/layout.md.
#pragma once

#include "shmem/memory/huge.h"
#include "shmem/memory/layout.h"
#include "shmem/memory/machine.h"
#include "shmem/memory/segment.h"

enum shmwin_placement {
    SHMWIN_PLACEMENT_AUTO,
    SHMWIN_PLACEMENT_FIRST_TOUCH,
    SHMWIN_PLACEMENT_LOCAL,
    SHMWIN_PLACEMENT_INTERLEAVE,
};

// A window that has been laid out, and the user's wishes for it.
struct shmwin_page_request {
    enum shmwin_placement placement;
    enum shmwin_huge_pages huge_pages;
    struct shmwin_stretch span;
    size_t rank, ranks;
    const struct shmwin_piece *pieces; // one per rank
    // An OpenMP runtime binds the first thread long before the others exist, so the binding that a
    // process has now says nothing of where it will run. The launcher's does.
    bool is_launched_on_one_node;
};

// What a window got. All ranks agree on `reason` and `huge_bytes`.
struct shmwin_page_plan {
    enum shmwin_placement placement; // of this rank's piece; never AUTO
    enum shmwin_page_reason reason;
    size_t huge_bytes; // of the whole window, that are or will be in huge pages
};

// The bytes that could be in huge pages: the whole ones in the run, or in each piece, except the
// first huge page of a long one (see LONG_RUN in placement.c).
size_t shmwin_huge_bytes_in(const struct shmwin_page_request *request);

// A pure function. `offer` is that of the window's file, and `allowance` that of all its ranks
// together. Neither matters if the user wants no huge pages or the window can hold none.
struct shmwin_page_plan shmwin_plan_pages(const struct shmwin_page_request *request,
                                          const struct shmwin_machine *machine,
                                          enum shmwin_page_reason offer, size_t allowance);

// Carries out the caller's part of the plan on a mapping that is aligned as the span asks. All
// ranks do so before any uses the memory. What Linux refuses is left out. Returns the bytes of the
// caller's piece that are or will be in huge pages.
size_t shmwin_place_pages(const struct shmwin_page_request *request,
                          const struct shmwin_page_plan *plan, struct shmwin_segment *segment);
