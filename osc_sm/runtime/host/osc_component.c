// The osc component that component.h describes. It checks that the host fits before it passes calls
// on.
#include "osc_sm/runtime/host/component.h"

#include "osc_sm/runtime/host/fit.h"
#include "osc_sm/runtime/host/verify.h"

#include <ompi/mca/osc/base/base.h>
#include <opal/mca/base/mca_base_pvar.h>
#include <opal/mca/base/mca_base_var.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

__attribute__((visibility("default"))) extern ompi_osc_base_component_t mca_osc_shmwin_component;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic enum { UNVERIFIED, FITS, UNFIT } state;

static int register_component(void)
{
    if (!shmwin_host_fits("osc"))
        return OPAL_ERR_NOT_AVAILABLE;
    return shmwin_component.declare() ? OPAL_SUCCESS : OPAL_ERROR;
}

static int open_component(void)
{
    shmwin_component.open();
    return OPAL_SUCCESS;
}

static int init(bool has_progress_threads, bool has_mpi_threads)
{
    (void)has_progress_threads, (void)has_mpi_threads;
    shmwin_component.start();
    return OPAL_SUCCESS;
}

static int finalize(void)
{
    shmwin_component.stop();
    state = UNVERIFIED;
    return OPAL_SUCCESS;
}

static bool is_ready_for(const struct shmwin_request *request)
{
    if (state == UNVERIFIED) {
        pthread_mutex_lock(&mutex);
        if (state == UNVERIFIED && shmwin_host_verify(request)) {
            shmwin_component.prepare();
            state = FITS;
        } else if (state == UNVERIFIED) {
            state = UNFIT;
        }
        pthread_mutex_unlock(&mutex);
    }
    return state == FITS;
}

static int query(MPI_Win win, void **base, size_t size, shmwin_disp_unit disp_unit, MPI_Comm comm,
                 shmwin_info *info, int flavor)
{
    const struct shmwin_request request = {win, base, size, disp_unit, comm, info, flavor, NULL};
    return is_ready_for(&request) ? shmwin_component.bid(&request) : -1;
}

static int select_window(MPI_Win win, void **base, size_t size, shmwin_disp_unit disp_unit,
                         MPI_Comm comm, shmwin_info *info, int flavor, int *model)
{
    return shmwin_component.create(
        &(struct shmwin_request){win, base, size, disp_unit, comm, info, flavor, model});
}

ompi_osc_base_component_t mca_osc_shmwin_component = {
    .osc_version =
        {
#if OMPI_MAJOR_VERSION >= 6
            OMPI_OSC_BASE_VERSION_4_0_0,
#else
            OMPI_OSC_BASE_VERSION_3_0_0,
#endif
            .mca_component_name = "shmwin",
            MCA_BASE_MAKE_VERSION(component, SHMWIN_VERSION_MAJOR, SHMWIN_VERSION_MINOR,
                                  SHMWIN_VERSION_RELEASE),
            .mca_open_component = open_component,
            .mca_register_component_params = register_component,
        },
    .osc_init = init,
    .osc_query = query,
    .osc_select = select_window,
    .osc_finalize = finalize,
};

bool shmwin_host_declare_setting(const char *name, const char *help, int level, char **text)
{
    return mca_base_component_var_register(&mca_osc_shmwin_component.osc_version, name, help,
                                           MCA_BASE_VAR_TYPE_STRING, NULL, 0, 0,
                                           (mca_base_var_info_lvl_t)(OPAL_INFO_LVL_1 + level - 1),
                                           MCA_BASE_VAR_SCOPE_READONLY, text) >= 0;
}

bool shmwin_host_declare_variable(const char *name, const char *help,
                                  enum shmwin_variable_class class,
                                  const _Atomic unsigned long long *value)
{
    static const int classes[] = {[SHMWIN_COUNTS_EVENTS] = MCA_BASE_PVAR_CLASS_COUNTER,
                                  [SHMWIN_SUMS_UP] = MCA_BASE_PVAR_CLASS_AGGREGATE,
                                  [SHMWIN_TIMES] = MCA_BASE_PVAR_CLASS_TIMER};
    return mca_base_component_pvar_register(
               &mca_osc_shmwin_component.osc_version, name, help, OPAL_INFO_LVL_4, classes[class],
               MCA_BASE_VAR_TYPE_UNSIGNED_LONG_LONG, NULL, MCA_BASE_VAR_BIND_NO_OBJECT,
               MCA_BASE_PVAR_FLAG_READONLY, NULL, NULL, NULL, (void *)value) >= 0;
}

// osc/monitoring repeats the selection, and would come back to us.
static bool is_rival(const ompi_osc_base_component_t *component)
{
    const char *name = component->osc_version.mca_component_name;
    return strcmp(name, "shmwin") != 0 && strcmp(name, "monitoring") != 0;
}

struct shmwin_rival shmwin_host_find_rival(const struct shmwin_request *request)
{
    struct shmwin_rival best = {NULL, -1};
    mca_base_component_list_item_t *item;
    OPAL_LIST_FOREACH (item, &ompi_osc_base_framework.framework_components,
                       mca_base_component_list_item_t) {
        const ompi_osc_base_component_t *component = (const void *)item->cli_component;
        int priority = is_rival(component)
                           ? component->osc_query(request->win, request->base, request->size,
                                                  request->disp_unit, request->comm, request->info,
                                                  request->flavor)
                           : -1;
        if (priority > best.priority)
            best = (struct shmwin_rival){component, priority};
    }
    return best;
}

int shmwin_host_hand_over(struct shmwin_rival rival, const struct shmwin_request *request)
{
    return rival.component->osc_select(request->win, request->base, request->size,
                                       request->disp_unit, request->comm, request->info,
                                       request->flavor, request->model);
}
