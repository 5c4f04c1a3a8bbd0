// How a rank writes long messages that only flow one way, as in a broadcast.
//
// Ordinary stores must first take each cache line back from the rank that read it last. That is
// quick within one cache, but between distant cores it can take several times as long as streaming
// stores, which go around the caches. The topology does not tell which holds, least of all in a
// virtual machine, so the rank times both now and then.
#pragma once

#include "shmem/data/copy.h"

enum { SHMWIN_LEAST_STREAMED = 4096 };

// Zeroed, it uses ordinary stores.
struct shmwin_stores {
    bool streams;
    uint8_t messages;     // it wraps
    uint64_t ordinary_ns; // per KiB, in the last trial
};

void shmwin_stores_write_long(struct shmwin_stores *stores, void *to, const void *from,
                              size_t bytes);

SHMWIN_INLINE void shmwin_stores_write(struct shmwin_stores *stores, void *to, const void *from,
                                       size_t bytes)
{
    if (bytes < SHMWIN_LEAST_STREAMED)
        shmwin_copy(to, from, bytes);
    else
        shmwin_stores_write_long(stores, to, from, bytes);
}
