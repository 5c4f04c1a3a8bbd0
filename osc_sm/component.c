// What Open MPI loads: the component's life cycle, and its bid for windows.
#include "osc_sm/config/settings.h"
#include "osc_sm/datatype/operand.h"
#include "osc_sm/datatype/plan_cache.h"
#include "osc_sm/host/fit.h"
#include "osc_sm/host/watch.h"
#include "osc_sm/layers/summary.h"
#include "osc_sm/module.h"
#include "osc_sm/mpool/export.h"
#include "osc_sm/mpool/foreign.h"
#include "osc_sm/setup/create.h"
#include "osc_sm/setup/spare.h"
#include "osc_sm/sync/progress.h"

SHMWIN_EXPORT extern ompi_osc_base_component_t mca_osc_shmwin_component;

static int register_component(void)
{
    if (!shmwin_host_fits("osc"))
        return OPAL_ERR_NOT_AVAILABLE;
    int status = shmwin_settings_register(&mca_osc_shmwin_component.osc_version);
    return status ? status : shmwin_tally_register(&mca_osc_shmwin_component.osc_version);
}

static int init(bool has_progress_threads, bool has_mpi_threads)
{
    (void)has_progress_threads;
    (void)has_mpi_threads;
    shmwin_settings_read();
    shmwin_module_assemble();
    shmwin_operands_init();
    shmwin_progress_start();
    shmwin_host_start_watching();
    shmwin_export_start((enum shmwin_pool_use)shmwin_settings[SHMWIN_SETTING_POOL]);
    shmwin_hints_start();
    return OMPI_SUCCESS;
}

static int finalize(void)
{
    shmwin_summary_print();
    shmwin_hints_stop();
    shmwin_progress_stop_queues();
    shmwin_plan_cache_clear();
    shmwin_spare_drop();
    shmwin_export_stop();
    return OMPI_SUCCESS;
}

// A shared window across nodes is taken too, to refuse it on every rank and say why.
static int query(ompi_win_t *win, void **base, size_t size, int disp_unit,
                 ompi_communicator_t *comm, opal_info_t *info, int flavor)
{
    (void)disp_unit, (void)comm, (void)info;
    if (flavor != MPI_WIN_FLAVOR_SHARED && shmwin_host_spans_nodes(win->w_group)) {
        shmwin_foreign_note(win, flavor, base, size);
        return -1;
    }
    return (int)shmwin_settings[SHMWIN_SETTING_PRIORITY];
}

static int select_window(ompi_win_t *win, void **base, size_t size, int disp_unit,
                         ompi_communicator_t *comm, opal_info_t *info, int flavor, int *model)
{
    return shmwin_create(
        &(struct shmwin_order){win, base, size, disp_unit, comm, info, flavor, model});
}

ompi_osc_base_component_t mca_osc_shmwin_component = {
    .osc_version =
        {
            OMPI_OSC_BASE_VERSION_3_0_0,
            .mca_component_name = "shmwin",
            MCA_BASE_MAKE_VERSION(component, SHMWIN_VERSION_MAJOR, SHMWIN_VERSION_MINOR,
                                  SHMWIN_VERSION_RELEASE),
            .mca_register_component_params = register_component,
        },
    .osc_init = init,
    .osc_query = query,
    .osc_select = select_window,
    .osc_finalize = finalize,
};
