#include "shmem/collective/stores.h"

#include "shmem/sync/fence.h"
#include "shmem/sync/wait.h"

// Two of every 256 messages are timed. They come late, since the first ones would mostly time page
// faults.
enum { ORDINARY_TRIAL = 100, STREAMING_TRIAL = 101 };

static void store(bool streams, void *to, const void *from, size_t bytes)
{
    if (streams)
        shmwin_copy_streaming(to, from, bytes);
    else
        shmwin_copy(to, from, bytes);
}

static uint64_t time_per_kib(bool streams, void *to, const void *from, size_t bytes)
{
    uint64_t start = shmwin_now_ns();
    store(streams, to, from, bytes);
    shmwin_fence_full(); // only so that the time includes the stores
    return (shmwin_now_ns() - start) * 1024 / bytes;
}

void shmwin_stores_write_long(struct shmwin_stores *stores, void *to, const void *from,
                              size_t bytes)
{
    uint8_t message = stores->messages++;
    if (message == ORDINARY_TRIAL)
        stores->ordinary_ns = time_per_kib(false, to, from, bytes);
    else if (message == STREAMING_TRIAL) // it must win clearly, since readers then wait for memory
        stores->streams = time_per_kib(true, to, from, bytes) * 5 < stores->ordinary_ns * 4;
    else
        store(stores->streams, to, from, bytes);
}
