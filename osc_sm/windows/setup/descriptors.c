#include "osc_sm/windows/setup/descriptors.h"

#include "shmem/memory/fd_passing.h"

#include <unistd.h>

static bool have_endpoints(const struct shmwin_agreement *agreement)
{
    return agreement->members[0].endpoint.id != 0;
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

bool shmwin_share_files_by_proc(const struct shmwin_agreement *agreement, int *fd)
{
    for (int rank = 0; have_endpoints(agreement) && rank < agreement->ranks; rank++) {
        struct shmwin_handle endpoint = agreement->members[rank].endpoint;
        if (rank != agreement->rank && !shmwin_endpoint_find(endpoint.id) &&
            connect_to(endpoint, shmwin_file_open(endpoint)))
            return false;
    }
    if (fd && agreement->rank != 0)
        *fd = shmwin_file_open(agreement->members[0].file);
    return !fd || *fd >= 0;
}

// Returns the socket at which this rank receives, or -1. All ranks learn its address.
static int leave_address(struct shmwin_agreement *agreement, bool lacks)
{
    struct shmwin_member own = agreement->members[agreement->rank];
    int listener = lacks ? shmwin_fd_passing_listen(&own.fd_passing) : -1;
    if (lacks && listener < 0) {
        shmwin_agreement_note(agreement, listener);
        own.fd_passing = 0;
    }
    shmwin_agreement_share(agreement, &own);
    return listener < 0 ? -1 : listener;
}

// One sender at a time, since the kernel limits the descriptors in flight. True on all ranks if
// all is well, and then `fd` of `sender` waits at every other rank's address.
static bool send_round(struct shmwin_agreement *agreement, int sender, int fd)
{
    for (int rank = 0; agreement->rank == sender && rank < agreement->ranks; rank++)
        if (rank != sender && agreement->members[rank].fd_passing)
            shmwin_agreement_note(agreement,
                                  shmwin_fd_passing_send(agreement->members[rank].fd_passing, fd));
    return shmwin_agreement_agree(agreement) == SHMWIN_READY;
}

static bool send_endpoints(struct shmwin_agreement *agreement, int listener)
{
    for (int rank = 0; have_endpoints(agreement) && rank < agreement->ranks; rank++) {
        struct shmwin_handle endpoint = agreement->members[rank].endpoint;
        if (!send_round(agreement, rank, endpoint.fd))
            return false;
        if (listener >= 0 && rank != agreement->rank)
            shmwin_agreement_note(agreement,
                                  connect_to(endpoint, shmwin_fd_passing_receive(listener)));
    }
    return true;
}

void shmwin_share_files_by_fd_passing(struct shmwin_agreement *agreement, bool lacks, int *fd)
{
    agreement->verdict = SHMWIN_READY;
    int listener = leave_address(agreement, lacks);
    if (send_endpoints(agreement, listener) && send_round(agreement, 0, *fd) && lacks &&
        agreement->rank != 0) {
        *fd = shmwin_fd_passing_receive(listener);
        shmwin_agreement_note(agreement, *fd < 0 ? *fd : 0);
    }
    if (listener >= 0)
        close(listener);
}
