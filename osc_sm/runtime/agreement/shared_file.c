#include "osc_sm/runtime/agreement/shared_file.h"

#include "osc_sm/runtime/agreement/courier.h"

#include <unistd.h>

static int pass_to_those_who_lack(struct shmwin_agreement *agreement, int fd)
{
    struct shmwin_courier courier = shmwin_courier_open(agreement, fd < 0);
    int copy = shmwin_courier_pass(&courier, 0, fd);
    shmwin_courier_close(&courier);
    return fd < 0 ? copy : fd;
}

struct shmwin_segment *shmwin_share_new_file(struct shmwin_agreement *agreement, size_t bytes)
{
    struct shmwin_handle file = {0};
    int fd = -1;
    if (agreement->rank == 0 && (fd = shmwin_file_create(bytes, &file)) < 0) {
        shmwin_agreement_note(agreement, fd);
        file.id = 0;
    }
    shmwin_agreement_announce(agreement, &file, sizeof file);
    if (agreement->rank != 0 && file.id && (fd = shmwin_file_open(file)) < 0)
        shmwin_agreement_object(agreement, SHMWIN_NEEDS_FD_PASSING, NULL);
    // Rank 0 must keep the file open until all have opened it.
    if (shmwin_agreement_agree(agreement) == SHMWIN_NEEDS_FD_PASSING)
        fd = pass_to_those_who_lack(agreement, fd);

    struct shmwin_segment *segment = NULL;
    if (agreement->verdict == SHMWIN_READY)
        shmwin_agreement_note(agreement, shmwin_segment_map(fd, file.id, bytes, 0, &segment));
    if (fd >= 0)
        close(fd);
    return segment;
}
