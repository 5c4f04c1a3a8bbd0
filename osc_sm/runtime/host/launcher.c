#include "osc_sm/runtime/host/launcher.h"

#include "osc_sm/runtime/host/job.h"

#include <opal/util/proc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_once_t asked = PTHREAD_ONCE_INIT;
static int ranks_on_node;
static bool binds_to_one_numa_node;

// A locality such as "SK0:L30:CR0-3:NM1" ends with the NUMA nodes that the binding touches.
static bool names_one_numa_node(const char *locality)
{
    const char *nodes = locality ? strstr(locality, "NM") : NULL;
    return nodes && strspn(nodes + 2, "0123456789") == strcspn(nodes + 2, ":");
}

// Both keys are optional, so that PMIx answers from what it has and asks no server.
#if OMPI_MAJOR_VERSION >= 5
#include <opal/mca/pmix/pmix-internal.h>

#pragma weak PMIx_Get
#pragma weak opal_pmix_convert_jobid

static pmix_value_t *look_up(opal_process_name_t name, pmix_rank_t rank, const char *key)
{
    static const pmix_info_t optional = {.key = PMIX_OPTIONAL,
                                         .value = {.type = PMIX_BOOL, .data.flag = true}};
    pmix_proc_t process = {.rank = rank};
    pmix_value_t *value = NULL;
    bool is_found = PMIx_Get &&
                    opal_pmix_convert_jobid(process.nspace, name.jobid) == OPAL_SUCCESS &&
                    PMIx_Get(&process, key, &optional, 1, &value) == PMIX_SUCCESS;
    return is_found ? value : NULL;
}

static void ask_about(opal_process_name_t name)
{
    pmix_value_t *ranks = look_up(name, PMIX_RANK_WILDCARD, PMIX_LOCAL_SIZE);
    pmix_value_t *locality = look_up(name, name.vpid, PMIX_LOCALITY_STRING);
    if (ranks && ranks->type == PMIX_UINT32)
        ranks_on_node = (int)ranks->data.uint32;
    if (locality && locality->type == PMIX_STRING) {
        binds_to_one_numa_node = names_one_numa_node(locality->data.string);
        free(locality->data.string);
    }
    free(ranks);
    free(locality);
}
#else
#include <opal/mca/pmix/pmix.h>

#pragma weak opal_pmix
#pragma weak opal_value_t_class

static opal_value_t *look_up(opal_process_name_t name, opal_vpid_t rank, const char *key)
{
    static char optional_key[] = OPAL_PMIX_OPTIONAL;
    opal_list_t options;
    opal_value_t optional, *value = NULL;
    OBJ_CONSTRUCT(&options, opal_list_t);
    OBJ_CONSTRUCT(&optional, opal_value_t);
    optional.key = optional_key;
    optional.type = OPAL_BOOL;
    optional.data.flag = true;
    opal_list_append(&options, &optional.super);
    name.vpid = rank;
    bool is_found = opal_pmix.get && opal_pmix.get(&name, key, &options, &value) == OPAL_SUCCESS;
    opal_list_remove_first(&options);
    optional.key = NULL;
    OBJ_DESTRUCT(&optional);
    OBJ_DESTRUCT(&options);
    return is_found ? value : NULL;
}

static void ask_about(opal_process_name_t name)
{
    opal_value_t *ranks = look_up(name, OPAL_VPID_WILDCARD, OPAL_PMIX_LOCAL_SIZE);
    opal_value_t *locality = look_up(name, name.vpid, OPAL_PMIX_LOCALITY_STRING);
    if (ranks && ranks->type == OPAL_UINT32)
        ranks_on_node = (int)ranks->data.uint32;
    if (locality && locality->type == OPAL_STRING)
        binds_to_one_numa_node = names_one_numa_node(locality->data.string);
    if (ranks)
        OBJ_RELEASE(ranks);
    if (locality)
        OBJ_RELEASE(locality);
}
#endif

static void ask(void)
{
    if (shmwin_host_knows_job())
        ask_about(opal_proc_local_get()->proc_name);
}

int shmwin_host_ranks_on_node(void)
{
    pthread_once(&asked, ask);
    return ranks_on_node;
}

bool shmwin_host_binds_to_one_numa_node(void)
{
    pthread_once(&asked, ask);
    return binds_to_one_numa_node;
}
