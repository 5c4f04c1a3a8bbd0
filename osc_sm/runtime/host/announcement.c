#include "osc_sm/runtime/host/announcement.h"

#include "osc_sm/runtime/host/job.h"

#include <ompi/group/group.h>
#include <ompi/proc/proc.h>

#if OMPI_MAJOR_VERSION < 5
#pragma weak ompi_group_get_proc_ptr_raw
#endif

static char key[] = "osc.shmwin." SHMWIN_VERSION;

#if OMPI_MAJOR_VERSION >= 5
#include <opal/mca/pmix/pmix-internal.h>

#pragma weak PMIx_Put
#pragma weak PMIx_Get
#pragma weak opal_pmix_convert_jobid

void shmwin_host_announce(bool wish)
{
    pmix_value_t value = {.type = PMIX_BOOL, .data.flag = wish};
    if (PMIx_Put)
        PMIx_Put(PMIX_GLOBAL, key, &value);
}

// PMIx would wait for ever for a key that was never put, and PMIX_IMMEDIATE can miss one that was.
// The time is generous, because a rank that gave up early would choose another component than its
// peers.
static const pmix_info_t patience = {.key = PMIX_TIMEOUT,
                                     .value = {.type = PMIX_INT, .data.integer = 20}};

static enum shmwin_announcement ask(opal_process_name_t name)
{
    pmix_proc_t peer = {.rank = name.vpid};
    pmix_value_t *value = NULL;
    if (!PMIx_Get || opal_pmix_convert_jobid(peer.nspace, name.jobid) != OPAL_SUCCESS ||
        PMIx_Get(&peer, key, &patience, 1, &value) != PMIX_SUCCESS || !value)
        return SHMWIN_SOME_LACK_IT;
    bool wishes = value->data.flag;
    free(value);
    return wishes ? SHMWIN_ALL_WISH : SHMWIN_ALL_HAVE_IT;
}
#else
#include <opal/mca/pmix/pmix.h>

#pragma weak opal_pmix
#pragma weak opal_value_t_class

void shmwin_host_announce(bool wish)
{
    opal_value_t value;
    OBJ_CONSTRUCT(&value, opal_value_t);
    value.key = key;
    value.type = OPAL_BOOL;
    value.data.flag = wish;
    if (opal_pmix.put)
        opal_pmix.put(OPAL_PMIX_GLOBAL, &value);
    value.key = NULL;
    OBJ_DESTRUCT(&value);
}

static enum shmwin_announcement ask(opal_process_name_t name)
{
    opal_value_t *value = NULL;
    if (opal_pmix.get(&name, key, NULL, &value) != OPAL_SUCCESS || !value)
        return SHMWIN_SOME_LACK_IT;
    bool wishes = value->data.flag;
    OBJ_RELEASE(value);
    return wishes ? SHMWIN_ALL_WISH : SHMWIN_ALL_HAVE_IT;
}
#endif

enum shmwin_announcement shmwin_host_hear(MPI_Win win)
{
    // The ranks of our own job below this one all wish, so most windows need not ask again.
    static _Atomic uint32_t wishing_below;
    // To learn that a rank lacks it may take long, so the last such rank is remembered.
    static _Atomic uint64_t lacking = UINT64_MAX;
    enum shmwin_announcement worst = SHMWIN_ALL_WISH;
    if (!shmwin_host_knows_job())
        return SHMWIN_SOME_LACK_IT;
    for (int rank = 0; worst != SHMWIN_SOME_LACK_IT && rank < ompi_group_size(win->w_group);
         rank++) {
        opal_process_name_t name = ompi_group_get_proc_name(win->w_group, rank);
        bool is_of_job = name.jobid == shmwin_host_job_id();
        uint64_t id = (uint64_t)name.jobid << 32 | name.vpid;
        enum shmwin_announcement heard = is_of_job && name.vpid < wishing_below ? SHMWIN_ALL_WISH
                                         : id == lacking ? SHMWIN_SOME_LACK_IT
                                                         : ask(name);
        if (heard == SHMWIN_SOME_LACK_IT)
            lacking = id;
        if (is_of_job && heard == SHMWIN_ALL_WISH && name.vpid == wishing_below)
            wishing_below = name.vpid + 1;
        worst = heard < worst ? heard : worst;
    }
    return worst;
}
