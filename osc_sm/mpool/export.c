#include "osc_sm/mpool/export.h"

#include <string.h>

#include "osc_sm/mpool/component.h"
#include "shmem/remote/remote.h"
#include "shmem/share/remap.h"

// Open MPI opens the mpool framework before osc_init. The plug-in is never unloaded.
static const struct shmwin_mpool_component *mpool;

void shmwin_export_start(bool pool)
{
    const struct shmwin_mpool_component *found =
        (const void *)mca_mpool_base_component_lookup("shmwin");
    if (!pool || !found || strcmp(found->version, SHMWIN_VERSION) != 0)
        return;
    mpool = found;
    mpool->start();
}

void shmwin_export_stop(void)
{
    if (mpool)
        mpool->stop();
    mpool = NULL;
    shmwin_remap_trim();
    shmwin_view_trim();
}

struct shmwin_place shmwin_export_open(const void *base, size_t bytes, bool may_remap)
{
    struct shmwin_place place = {0};
    if (bytes == 0)
        return place;
    if (mpool)
        place = mpool->place(base, bytes);
    if (shmwin_place_is_private(&place))
        place = shmwin_place_in_segment(base, bytes);
    if (shmwin_place_is_private(&place) && may_remap) {
        shmwin_remote_suspend(); // another window may expose the same pages through the queue
        place = shmwin_remap_open(base, bytes);
        shmwin_remote_resume();
    }
    return place;
}

void shmwin_export_close(const struct shmwin_place *place)
{
    if (!shmwin_remap_made(place))
        return;
    shmwin_remote_suspend();
    shmwin_remap_close(place);
    shmwin_remote_resume();
}
