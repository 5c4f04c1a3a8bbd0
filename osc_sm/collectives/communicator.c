#include "osc_sm/collectives/communicator.h"

#include "osc_sm/runtime/agreement/shared_file.h"
#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/runtime/host/accelerator.h"
#include "osc_sm/runtime/host/coll.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

// These bound what a process spends on collectives. Further communicators stay with Open MPI.
enum { MOST_COMMUNICATORS = 256, PARTS_OF_ADDRESS_SPACE = 64 };

static _Atomic size_t communicators, mapped_bytes;

static struct shmwin_communicator *owner_of(const struct shmwin_circle *circle)
{
    return (void *)((const char *)circle - offsetof(struct shmwin_communicator, circle));
}

static bool has(const struct shmwin_circle *circle, const struct shmwin_cause *cause)
{
    const struct shmwin_team *team = &owner_of(circle)->team;
    return cause->object == team || cause->object == &team->barrier;
}

static bool awaits(const struct shmwin_circle *circle, const struct shmwin_cause *cause, int rank)
{
    return cause->awaited == SHMWIN_AWAITS_BARRIER
               ? shmwin_presence_lags(&circle->presences[rank], &circle->presences[circle->rank])
               : rank == cause->subject;
}

static void complain(const struct shmwin_circle *circle, const struct shmwin_cause *cause,
                     const char *waited, const char *end)
{
    const struct shmwin_communicator *communicator = owner_of(circle);
    char name[MPI_MAX_OBJECT_NAME];
    int length = 0;
    PMPI_Comm_get_name(communicator->comm, name, &length);
    shmwin_say("%s on communicator %s, rank %d: %s %s%s", communicator->call,
               length ? name : "(unnamed)", circle->rank, waited,
               cause->awaited == SHMWIN_AWAITS_READER ? "to catch up with the earlier collectives"
                                                      : "to arrive",
               end);
}

static bool is_cut_off(struct shmwin_circle *circle)
{
    struct shmwin_communicator *communicator = owner_of(circle);
    if (!shmwin_host_is_finalizing())
        communicator->failure = shmwin_host_comm_failure(communicator->comm);
    return communicator->failure != MPI_SUCCESS;
}

static void explain_waits(struct shmwin_communicator *communicator)
{
    static const struct shmwin_circle_class class = {has, awaits, complain, is_cut_off};
    const struct shmwin_team *team = &communicator->team;
    communicator->circle = (struct shmwin_circle){
        .class = &class,
        .group = shmwin_host_comm_group(communicator->comm),
        .rank = team->rank,
        .ranks = team->ranks,
        .presences = team->presences,
    };
    shmwin_circle_add(&communicator->circle);
}

static bool may_map(size_t bytes)
{
    struct rlimit limit;
    return communicators < MOST_COMMUNICATORS && getrlimit(RLIMIT_AS, &limit) == 0 &&
           mapped_bytes + bytes <= limit.rlim_cur / PARTS_OF_ADDRESS_SPACE;
}

static void discard(struct shmwin_communicator *communicator, struct shmwin_segment *segment)
{
    if (communicator)
        shmwin_team_free(&communicator->team);
    shmwin_segment_release(segment);
    free(communicator);
}

struct shmwin_communicator *shmwin_communicator_new(struct shmwin_agreement *agreement,
                                                    const struct shmwin_locality *localities)
{
    size_t bytes = shmwin_team_bytes(agreement->ranks);
    struct shmwin_communicator *communicator =
        may_map(bytes) ? calloc(1, sizeof *communicator) : NULL;
    shmwin_agreement_note(agreement, communicator ? 0 : -ENOMEM);
    struct shmwin_segment *segment = shmwin_share_new_file(agreement, bytes);
    if (communicator && segment)
        shmwin_agreement_note(agreement,
                              shmwin_team_init(&communicator->team, segment->base, localities,
                                               agreement->ranks, agreement->rank));
    if (shmwin_agreement_agree(agreement) != SHMWIN_READY || !communicator || !segment) {
        discard(communicator, segment);
        return NULL;
    }
    shmwin_segment_hide_from_core(segment);
    communicator->segment = segment;
    communicator->comm = agreement->comm;
    communicator->may_meet_devices = shmwin_host_has_devices();
    communicator->pause_mask = shmwin_settings[SHMWIN_SETTING_REPORT] ? 0 : UINT8_MAX;
    explain_waits(communicator);
    communicators++;
    mapped_bytes += bytes;
    return communicator;
}

void shmwin_communicator_delete(struct shmwin_communicator *communicator)
{
    communicators--;
    mapped_bytes -= shmwin_team_bytes(communicator->team.ranks);
    shmwin_circle_remove(&communicator->circle);
    discard(communicator, communicator->segment);
}
