#include "osc_sm/windows/setup/descriptors.h"

#include "osc_sm/runtime/agreement/courier.h"

#include <unistd.h>

static bool have_endpoints(const struct shmwin_roster *roster)
{
    return roster->members[0].endpoint.id != 0;
}

// Closes `fd`, which may be a negative errno instead.
static int connect_to(struct shmwin_handle endpoint, int fd)
{
    if (fd < 0)
        return fd;
    int error = shmwin_queue_connect(endpoint, fd);
    close(fd);
    return error;
}

bool shmwin_share_files_by_proc(const struct shmwin_roster *roster, int *fd)
{
    for (int rank = 0; have_endpoints(roster) && rank < roster->ranks; rank++) {
        struct shmwin_handle endpoint = roster->members[rank].endpoint;
        if (rank != roster->rank && !shmwin_endpoint_find(endpoint.id) &&
            connect_to(endpoint, shmwin_file_open(endpoint)))
            return false;
    }
    if (fd && roster->rank != 0)
        *fd = shmwin_file_open(roster->members[0].file);
    return !fd || *fd >= 0;
}

void shmwin_share_files_by_fd_passing(struct shmwin_roster *roster, bool lacks, int *fd)
{
    struct shmwin_courier courier = shmwin_courier_open(&roster->agreement, lacks);
    for (int rank = 0; have_endpoints(roster) && rank < roster->ranks; rank++) {
        struct shmwin_handle endpoint = roster->members[rank].endpoint;
        int copy = shmwin_courier_pass(&courier, rank, endpoint.fd);
        if (copy >= 0)
            shmwin_agreement_note(&roster->agreement, connect_to(endpoint, copy));
    }
    int copy = fd ? shmwin_courier_pass(&courier, 0, *fd) : -1;
    if (copy >= 0)
        *fd = copy;
    shmwin_courier_close(&courier);
}
