#include "osc_sm/collectives/communicator.h"

#include "osc_sm/runtime/agreement/shared_file.h"
#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/runtime/host/accelerator.h"
#include "osc_sm/runtime/host/coll.h"
#include "shmem/memory/layout.h"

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
    const struct shmwin_team *teams = owner_of(circle)->teams;
    for (int traffic = 0; traffic < SHMWIN_TRAFFICS; traffic++)
        if (cause->object == &teams[traffic])
            return true;
    return cause->object == &teams[SHMWIN_AMONG_ALL].barrier;
}

static bool awaits(const struct shmwin_circle *circle, const struct shmwin_cause *cause, int rank)
{
    return cause->awaited == SHMWIN_AWAITS_BARRIER
               ? shmwin_presence_lags(&circle->presences[rank], &circle->presences[circle->rank])
               : rank == cause->subject;
}

static const char *name_of(MPI_Comm comm, char name[MPI_MAX_OBJECT_NAME])
{
    int length = 0;
    PMPI_Comm_get_name(comm, name, &length);
    return length ? name : "(unnamed)";
}

static void complain(const struct shmwin_circle *circle, const struct shmwin_cause *cause,
                     const char *waited, const char *end)
{
    const struct shmwin_communicator *communicator = owner_of(circle);
    char name[MPI_MAX_OBJECT_NAME];
    shmwin_say("%s on communicator %s, rank %d: %s %s%s", communicator->call,
               name_of(communicator->comm, name), circle->rank, waited,
               cause->awaited == SHMWIN_AWAITS_READER ? "to catch up with the earlier collectives"
                                                      : "to arrive",
               end);
}

int shmwin_communicator_refuse(const struct shmwin_communicator *communicator,
                               const struct shmwin_team *team)
{
    char name[MPI_MAX_OBJECT_NAME];
    if (!team->dissent.bytes)
        return communicator->failure;
    shmwin_say("%s on communicator %s, rank %d: all ranks must pass the same amount of data, but "
               "rank %d has passed another, %llu bytes, to this call or an earlier one",
               communicator->call, name_of(communicator->comm, name), communicator->rank,
               team->dissent.rank, (unsigned long long)team->dissent.bytes);
    return MPI_ERR_TRUNCATE;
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
    const struct shmwin_team *team = &communicator->teams[SHMWIN_AMONG_ALL];
    communicator->circle = (struct shmwin_circle){
        .class = &class,
        .group = shmwin_host_comm_group(communicator->comm),
        .rank = team->rank,
        .ranks = team->ranks,
        .presences = team->presences,
    };
    shmwin_circle_add(&communicator->circle);
}

static size_t bytes_of_team(int ranks)
{
    return shmwin_round_up(shmwin_team_bytes(ranks), shmwin_page_size());
}

static bool may_map(size_t bytes)
{
    struct rlimit limit;
    return communicators < MOST_COMMUNICATORS && getrlimit(RLIMIT_AS, &limit) == 0 &&
           mapped_bytes + bytes <= limit.rlim_cur / PARTS_OF_ADDRESS_SPACE;
}

static void discard(struct shmwin_communicator *communicator, struct shmwin_segment *segment)
{
    for (int traffic = 0; communicator && traffic < SHMWIN_TRAFFICS; traffic++)
        shmwin_team_free(&communicator->teams[traffic]);
    shmwin_segment_release(segment);
    free(communicator);
}

struct shmwin_communicator *shmwin_communicator_new(struct shmwin_agreement *agreement,
                                                    const struct shmwin_locality *localities)
{
    size_t bytes = SHMWIN_TRAFFICS * bytes_of_team(agreement->ranks);
    struct shmwin_communicator *communicator =
        may_map(bytes) ? calloc(1, sizeof *communicator) : NULL;
    shmwin_agreement_note(agreement, communicator ? 0 : -ENOMEM);
    struct shmwin_segment *segment = shmwin_share_new_file(agreement, bytes);
    for (size_t traffic = 0; communicator && segment && traffic < SHMWIN_TRAFFICS; traffic++) {
        char *shared = (char *)segment->base + traffic * bytes_of_team(agreement->ranks);
        shmwin_agreement_note(agreement,
                              shmwin_team_init(&communicator->teams[traffic], shared, localities,
                                               agreement->ranks, agreement->rank));
    }
    if (shmwin_agreement_agree(agreement) != SHMWIN_READY || !communicator || !segment) {
        discard(communicator, segment);
        return NULL;
    }
    shmwin_segment_hide_from_core(segment);
    communicator->rank = agreement->rank;
    communicator->ranks = agreement->ranks;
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
    mapped_bytes -= SHMWIN_TRAFFICS * bytes_of_team(communicator->ranks);
    shmwin_circle_remove(&communicator->circle);
    discard(communicator, communicator->segment);
}
