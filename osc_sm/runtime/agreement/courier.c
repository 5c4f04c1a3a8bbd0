#include "osc_sm/runtime/agreement/courier.h"

#include "shmem/memory/fd_passing.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct shmwin_courier shmwin_courier_open(struct shmwin_agreement *agreement, bool receives)
{
    struct shmwin_courier courier = {agreement, -1,
                                     calloc((size_t)agreement->ranks, sizeof(uint64_t))};
    uint64_t address = 0;
    agreement->verdict = SHMWIN_READY;
    shmwin_agreement_note(agreement, courier.addresses ? 0 : -ENOMEM);
    if (receives && (courier.listener = shmwin_fd_passing_listen(&address)) < 0)
        shmwin_agreement_note(agreement, courier.listener);
    if (shmwin_agreement_agree(agreement) == SHMWIN_READY) {
        shmwin_agreement_share(agreement, &address, courier.addresses, sizeof address);
    } else {
        free(courier.addresses);
        courier.addresses = NULL;
    }
    return courier;
}

void shmwin_courier_close(struct shmwin_courier *courier)
{
    if (courier->listener >= 0)
        close(courier->listener);
    free(courier->addresses);
}

// There is one sender at a time, since Linux limits the descriptors in flight.
int shmwin_courier_pass(struct shmwin_courier *courier, int sender, int fd)
{
    struct shmwin_agreement *agreement = courier->agreement;
    if (!courier->addresses)
        return -1;
    for (int rank = 0; agreement->rank == sender && rank < agreement->ranks; rank++)
        if (rank != sender && courier->addresses[rank] && agreement->verdict == SHMWIN_READY)
            shmwin_agreement_note(agreement, shmwin_fd_passing_send(courier->addresses[rank], fd));
    if (shmwin_agreement_agree(agreement) != SHMWIN_READY || courier->listener < 0 ||
        agreement->rank == sender)
        return -1;
    int copy = shmwin_fd_passing_receive(courier->listener);
    shmwin_agreement_note(agreement, copy < 0 ? copy : 0);
    return copy;
}
