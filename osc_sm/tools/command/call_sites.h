// The names of the journals' call sites. A name is "file:line", or else "function (file+offset)".
// Equal names are one pointer, and so are equal stacks. `journal` may be NULL.
#pragma once

#include "osc_sm/tools/journal/format.h"

enum { SHMWIN_STACK_DEPTH = 8 };

// The frames in the user's own code, inlined ones included, from the innermost up to main. If none
// has a source line, it has the user's functions instead, or else the frames of libraries. It is
// never empty.
struct shmwin_stack {
    size_t depth;
    const char *frames[SHMWIN_STACK_DEPTH];
};

const struct shmwin_stack *shmwin_site_stack(const struct shmwin_journal *journal, uint32_t site);

// The first frame of that stack.
const char *shmwin_site_name(const struct shmwin_journal *journal, uint32_t site);

// The same for the call that created a record's windows.
const char *shmwin_window_site(const struct shmwin_journal *journal, uint32_t window);
