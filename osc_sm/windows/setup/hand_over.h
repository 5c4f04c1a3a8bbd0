// Hands a window that we cannot serve to another component. The host itself tries no second
// component when the first one fails.
#pragma once

#include "osc_sm/runtime/agreement/agreement.h"
#include "osc_sm/runtime/host/component.h"

// Collective. The component that all ranks would have chosen without shmwin; none if they would
// have chosen different ones.
struct shmwin_rival shmwin_agree_on_rival(const struct shmwin_request *request,
                                          struct shmwin_agreement *agreement);

// Collective. Returns what the rival's own creation returns.
int shmwin_hand_over(struct shmwin_rival rival, const struct shmwin_request *request);
