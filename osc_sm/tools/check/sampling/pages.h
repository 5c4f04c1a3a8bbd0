// The pages of shared windows that this rank has touched since its last MPI call. The first load
// and the first store on a page are exact samples. A copy of the page then tells which further
// bytes have changed, and those are this rank's stores if no other rank could write the page
// meanwhile. The caller has the checker's mutex, except where it says otherwise.
#pragma once

#include "osc_sm/tools/check/accesses/watched.h"
#include "osc_sm/tools/check/sampling/instruction.h"

// False, after a message, if there is no memory.
bool shmwin_pages_start(void);

// Takes the sample and opens its page. False if that cannot be done.
bool shmwin_pages_open(const struct shmwin_fault *fault, enum shmwin_instruction instruction,
                       uint32_t site);

// Enters the changed bytes, and protects the pages again.
void shmwin_pages_close(void);

bool shmwin_pages_are_open(void);

// Tells the other ranks that this one can write without faults from now on, or can no longer. It
// needs no mutex.
void shmwin_pages_set_unguarded(bool is_unguarded);

// Tells them up to which stamp the program has run like that, and so may have set flags. It needs
// no mutex.
void shmwin_pages_set_unseen_until(uint32_t stamp);
