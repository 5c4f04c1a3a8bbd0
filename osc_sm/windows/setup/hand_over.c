#include "osc_sm/windows/setup/hand_over.h"

#include "osc_sm/alloc_mem/foreign.h"

struct shmwin_rival shmwin_agree_on_rival(const struct shmwin_request *request,
                                          struct shmwin_agreement *agreement)
{
    struct shmwin_rival rival = shmwin_host_find_rival(request);
    int highest = shmwin_agreement_most(agreement, rival.priority);
    int lowest = -shmwin_agreement_most(agreement, -rival.priority);
    return highest == lowest && !agreement->failure ? rival : (struct shmwin_rival){NULL, -1};
}

int shmwin_hand_over(struct shmwin_rival rival, const struct shmwin_request *request)
{
    shmwin_foreign_note(request);
    return shmwin_host_hand_over(rival, request);
}
