#include "osc_sm/introduction.h"

#include "shmem/memory/courier.h"

#include <unistd.h>

static bool have_offices(const struct shmwin_assembly *assembly)
{
    return assembly->offers[0].office.id != 0;
}

// Closes `fd`, which may be a negative errno instead.
static int link_office(struct shmwin_ticket office, int fd)
{
    if (fd < 0)
        return fd;
    int error = shmwin_remote_link(office, fd);
    close(fd);
    return error;
}

bool shmwin_introduce_by_proc(const struct shmwin_assembly *assembly, int *fd)
{
    for (int rank = 0; have_offices(assembly) && rank < assembly->ranks; rank++) {
        struct shmwin_ticket office = assembly->offers[rank].office;
        if (rank != assembly->rank && !shmwin_office_find(office.id) &&
            link_office(office, shmwin_file_open(office)))
            return false;
    }
    if (fd && assembly->rank != 0)
        *fd = shmwin_file_open(assembly->offers[0].file);
    return !fd || *fd >= 0;
}

// Returns the socket at which this rank receives, or -1. All ranks learn its address.
static int leave_address(struct shmwin_assembly *assembly, bool lacks)
{
    struct shmwin_offer own = assembly->offers[assembly->rank];
    int listener = lacks ? shmwin_courier_listen(&own.courier) : -1;
    if (lacks && listener < 0) {
        shmwin_assembly_note(assembly, listener);
        own.courier = 0;
    }
    shmwin_assembly_share(assembly, &own);
    return listener < 0 ? -1 : listener;
}

// One sender at a time, since the kernel limits the descriptors in flight. True on all ranks if
// all is well, and then `fd` of `sender` waits at every other rank's address.
static bool send_round(struct shmwin_assembly *assembly, int sender, int fd)
{
    for (int rank = 0; assembly->rank == sender && rank < assembly->ranks; rank++)
        if (rank != sender && assembly->offers[rank].courier)
            shmwin_assembly_note(assembly, shmwin_courier_send(assembly->offers[rank].courier, fd));
    return shmwin_assembly_agree(assembly) == SHMWIN_READY;
}

static bool send_offices(struct shmwin_assembly *assembly, int listener)
{
    for (int rank = 0; have_offices(assembly) && rank < assembly->ranks; rank++) {
        struct shmwin_ticket office = assembly->offers[rank].office;
        if (!send_round(assembly, rank, office.fd))
            return false;
        if (listener >= 0 && rank != assembly->rank)
            shmwin_assembly_note(assembly, link_office(office, shmwin_courier_receive(listener)));
    }
    return true;
}

void shmwin_introduce_by_courier(struct shmwin_assembly *assembly, bool lacks, int *fd)
{
    assembly->verdict = SHMWIN_READY;
    int listener = leave_address(assembly, lacks);
    if (send_offices(assembly, listener) && send_round(assembly, 0, *fd) && lacks &&
        assembly->rank != 0) {
        *fd = shmwin_courier_receive(listener);
        shmwin_assembly_note(assembly, *fd < 0 ? *fd : 0);
    }
    if (listener >= 0)
        close(listener);
}
