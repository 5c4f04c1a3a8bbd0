#include "osc_sm/tools/check/calls/footprint.h"

#include "osc_sm/runtime/datatype/typemap.h"
#include "osc_sm/tools/check/accesses/plain.h"
#include "osc_sm/tools/check/calls/call.h"
#include "osc_sm/tools/check/sampling/sampling.h"
#include "osc_sm/tools/journal/caller.h"

#include <stdlib.h>

enum { MOST_STRIPS = 1 << 16 };

// False if there is no room. The rest of the buffer is then not checked.
static bool append(struct shmwin_footprint *footprint, struct shmwin_strip strip)
{
    if (footprint->count == footprint->room) {
        size_t room = shmwin_max(2 * footprint->room, 1);
        struct shmwin_strip *more =
            room <= MOST_STRIPS ? reallocarray(footprint->strips, room, sizeof strip) : NULL;
        if (!more)
            return false;
        footprint->strips = more;
        footprint->room = room;
    }
    footprint->strips[footprint->count++] = strip;
    return true;
}

void shmwin_footprint_add(struct shmwin_footprint *footprint, const void *buffer, MPI_Count count,
                          MPI_Datatype type)
{
    struct shmwin_typemap typemap;
    if (count <= 0 || !shmwin_datatype_is_usable(type) ||
        shmwin_typemap_init(&typemap, type, (size_t)count) != MPI_SUCCESS)
        return;
    uintptr_t low = (uintptr_t)buffer + (uintptr_t)typemap.span.low;
    size_t extent = (size_t)(typemap.span.high - typemap.span.low);
    shmwin_deadlock_expect(typemap.buffer.bytes);
    footprint->bytes += typemap.buffer.bytes;
    if (!shmwin_is_any_watched(shmwin_runtime, low, extent))
        return;
    if (!footprint->pauses && shmwin_sampling_covers(low, extent)) {
        shmwin_call_pause_sampling();
        footprint->pauses++;
    }
    footprint->site = footprint->site ? footprint->site : shmwin_caller();
    struct shmwin_cursor cursor;
    shmwin_buffer_cursor(&typemap.buffer, (uintptr_t)buffer, &cursor);
    for (size_t left = typemap.buffer.bytes; left;) {
        struct shmwin_strip strip = shmwin_cursor_take(&cursor, left);
        left = append(footprint, strip) ? left - strip.size * strip.count : 0;
    }
}

void shmwin_footprint_drop(struct shmwin_footprint *footprint)
{
    shmwin_call_resume_sampling(footprint->pauses);
    free(footprint->strips);
    *footprint = (struct shmwin_footprint){0};
}

void shmwin_footprint_touch(const struct shmwin_footprint *footprint, enum shmwin_touch kind,
                            size_t bytes)
{
    for (size_t i = 0; bytes && i < footprint->count; i++) {
        struct shmwin_strip strip = footprint->strips[i];
        strip.size = shmwin_min(strip.size, bytes);
        strip.count = shmwin_min(strip.count, bytes / strip.size);
        bytes = strip.count == footprint->strips[i].count ? bytes - strip.size * strip.count : 0;
        shmwin_plain_access(strip, shmwin_access_by_us(kind, footprint->site));
    }
}

size_t shmwin_bytes_of_status(const MPI_Status *status)
{
    MPI_Count bytes = 0;
    int is_cancelled = false;
    PMPI_Test_cancelled(status, &is_cancelled);
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes > 0 && !is_cancelled ? (size_t)bytes : 0;
}
