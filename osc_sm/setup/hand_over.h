// The host tries no second component when the first one fails, so we do.
#ifndef SHMWIN_HAND_OVER_H
#define SHMWIN_HAND_OVER_H

#include "osc_sm/setup/agreement.h"
#include "osc_sm/setup/create.h"

// Collective. The component that all ranks would have chosen without shmwin; NULL if they would
// have chosen none, or different ones.
const ompi_osc_base_component_t *shmwin_find_other_component(const struct shmwin_order *order,
                                                             struct shmwin_agreement *agreement);

#endif
