// The kinds of window: each flavor on each sort of memory that shmwin reaches in its own way.
#pragma once

#include <stdbool.h>

enum memory {
    MEMORY_OWN, // allocated by the window itself
    MEMORY_HEAP,
    MEMORY_STACK,
    MEMORY_STATIC,
    MEMORY_ALLOC_MEM,
    MEMORY_OTHER_WINDOW,
    MEMORY_WHOLE_PAGES,   // heap memory that can be remapped from end to end
    MEMORY_PARTIAL_PAGES, // whole pages between two partial ones
    MEMORY_BY_RANK,       // MPI_Alloc_mem on odd ranks, the heap on even ones
};

struct kind {
    const char *name;
    int flavor; // MPI_WIN_FLAVOR_*
    enum memory memory;
    const char *hints; // as for hints_create
};

// Ends with an entry that has no name.
extern const struct kind kinds[];

const struct kind *kind_named(const char *name);

// Whether peers reach some of the memory only through the queue or process_vm_*.
bool kind_is_private(const struct kind *kind);

// Whether a window is limited to BORROWED_BYTES, and to one at a time: stack and static memory.
bool kind_is_scarce(const struct kind *kind);
