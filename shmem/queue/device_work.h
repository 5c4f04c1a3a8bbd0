// Operations on this process's memory that its CPU cannot load or store, such as a GPU's. They go
// piece by piece through a buffer.
#pragma once

#include "shmem/queue/work.h"

struct shmwin_device {
    bool (*holds)(const void *address);
    void (*copy)(void *to, const void *from, size_t bytes);
};

// NULL until the process exposes such memory.
extern const struct shmwin_device *_Atomic shmwin_device __attribute__((visibility("hidden")));

SHMWIN_INLINE bool shmwin_device_holds(uintptr_t address)
{
    const struct shmwin_device *device = shmwin_device;
    return SHMWIN_UNLIKELY(device) && device->holds((const void *)address);
}

// Advances the work's cursors. A put or get needs no `stripes`.
void shmwin_device_carry_out(const struct shmwin_stripes *stripes,
                             const struct shmwin_queue_work *work);
