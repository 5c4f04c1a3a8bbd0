#include "osc_sm/setup/hand_over.h"

#include <ompi/mca/osc/base/base.h>
#include <string.h>

// osc/monitoring repeats the selection, and would come back to us.
static bool is_candidate(const ompi_osc_base_component_t *component)
{
    const char *name = component->osc_version.mca_component_name;
    return strcmp(name, "shmwin") != 0 && strcmp(name, "monitoring") != 0;
}

const ompi_osc_base_component_t *shmwin_find_other_component(const struct shmwin_order *order,
                                                             struct shmwin_agreement *agreement)
{
    const ompi_osc_base_component_t *best = NULL;
    int best_priority = -1;
    mca_base_component_list_item_t *item;
    OPAL_LIST_FOREACH (item, &ompi_osc_base_framework.framework_components,
                       mca_base_component_list_item_t) {
        const ompi_osc_base_component_t *component = (const void *)item->cli_component;
        int priority =
            is_candidate(component)
                ? component->osc_query(order->win, order->base, order->size, order->disp_unit,
                                       order->comm, order->info, order->flavor)
                : -1;
        if (priority > best_priority) {
            best = component;
            best_priority = priority;
        }
    }
    int highest = shmwin_agreement_most(agreement, best_priority);
    int lowest = -shmwin_agreement_most(agreement, -best_priority);
    return highest == lowest ? best : NULL;
}
