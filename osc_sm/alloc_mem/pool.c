// Decides which calls of MPI_Alloc_mem the shareable pool serves. Shared memory never behaves quite
// like the heap, so the program or its user has to ask for it.
#include "osc_sm/alloc_mem/pool.h"

#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/runtime/config/value.h"
#include "osc_sm/runtime/host/mpool.h"
#include "shmem/share/pool.h"

#include <stdio.h>
#include <string.h>

// Open MPI's hints are a list such as "mpool=shmwin,page_size=2M".
static bool hints_name_pool(const char *hints)
{
    char list[MPI_MAX_INFO_VAL + 1], *rest;
    snprintf(list, sizeof list, "%s", hints);
    for (char *hint = strtok_r(list, ",", &rest); hint; hint = strtok_r(NULL, ",", &rest)) {
        const char *key = strsep(&hint, "=");
        if (hint && shmwin_value_is(key, "mpool") && shmwin_value_is(hint, "shmwin"))
            return true;
    }
    return false;
}

// Any other hint asks for memory of another kind.
static bool is_asked_for(const char *hints)
{
    return hints && *hints ? hints_name_pool(hints) : shmwin_settings[SHMWIN_SETTING_POOL];
}

void shmwin_alloc_mem_start(void)
{
    shmwin_host_offer_pool(is_asked_for);
}

void shmwin_alloc_mem_stop(void)
{
    shmwin_host_withdraw_pool();
    shmwin_pool_trim();
}
