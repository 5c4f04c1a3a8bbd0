// In code that is not instrumented, an atomic flag looks like any other word. So a rank that may
// have read one is in doubt: its accesses may be ordered in a way that the clocks do not show. It
// passes that order on, so the doubt spreads to all ranks, until they have synchronised with the
// accesses in question. The caller has the checker's mutex.
#pragma once

#include "shmem/base.h"

// False, after a message, if there is no memory.
bool shmwin_doubt_start(void);

bool shmwin_is_in_doubt(void);

// For each access of this rank that a flag could pass on.
void shmwin_doubt_note_access(void);

// This rank may have read a flag.
void shmwin_doubt_raise(void);

// After an MPI call, whose order may have ended the doubt, or brought another rank's.
void shmwin_doubt_renew(void);
