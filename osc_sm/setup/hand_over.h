// The host tries no second component when the first one fails, so we do.
#ifndef SHMWIN_SETUP_HAND_OVER_H
#define SHMWIN_SETUP_HAND_OVER_H

#include "osc_sm/host/component.h"
#include "osc_sm/setup/agreement.h"

// Collective. The component that all ranks would have chosen without shmwin; none if they would
// have chosen different ones.
struct shmwin_rival shmwin_agree_on_rival(const struct shmwin_request *request,
                                          struct shmwin_agreement *agreement);

// Collective. Returns what the rival's own creation returns.
int shmwin_hand_over(struct shmwin_rival rival, const struct shmwin_request *request);

#endif
