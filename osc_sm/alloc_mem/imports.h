// What the loaded programs and libraries take from each other, as their relocations tell.
#pragma once

#include "shmem/base.h"

#include <link.h>

struct shmwin_import {
    const struct dl_phdr_info *object;
    bool is_from_start_up; // the object; only then is it sure to look its imports up as we do
    const char *name;
    uintptr_t *call_slot; // through which the object calls it, and does nothing else; or NULL
};

// Visits all imports, if an object was loaded since the last call with this `loads_seen`, which is
// 0 at first. Threads visit one at a time.
void shmwin_imports_visit_new(_Atomic unsigned long long *loads_seen,
                              void (*visit)(const struct shmwin_import *import));

// Sends the object's calls of `real` to `other`. It does nothing if they go somewhere else already.
void shmwin_import_redirect(const struct shmwin_import *import, uintptr_t real, uintptr_t other);
