// The journal's call sites. A site is a short call stack, and is known by its index; 0 is unknown.
// The functions are thread-safe, and take no lock for a site that they have seen before.
#pragma once

#include "osc_sm/tools/journal/format.h"

// `return_addresses` has the innermost first. Those beyond SHMWIN_SITE_DEPTH are left out.
uint32_t shmwin_site_of_stack(const uintptr_t *return_addresses, size_t count);
uint32_t shmwin_site_at(uintptr_t return_address);

// For stacks that are not made of addresses. Making a frame takes a lock.
struct shmwin_frame shmwin_frame_in_script(const char *file, int line);
uint32_t shmwin_site_of_frames(const struct shmwin_site *frames);

// The program or library that holds an address.
struct shmwin_object {
    const char *path; // NULL if there is none, as for generated code
    uintptr_t base;
};

struct shmwin_object shmwin_object_at(uintptr_t address);
