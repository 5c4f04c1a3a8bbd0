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
    const struct shmwin_communicator *own = owner_of(circle);
    return cause->object == &own->team || cause->object == &own->team.barrier ||
           cause->object == &own->broadcasts || cause->object == &own->roll_call;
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

void shmwin_communicator_name_dissenter(struct shmwin_communicator *communicator)
{
    char name[MPI_MAX_OBJECT_NAME];
    if (communicator->team.dissenter == SHMWIN_NO_RANK)
        return;
    shmwin_say(
        "%s on communicator %s, rank %d: rank %d has passed another count, type or op, or is "
        "in another call; Open MPI takes this communicator's reductions and allgathers from "
        "now on",
        communicator->call, name_of(communicator->comm, name), communicator->rank,
        communicator->team.dissenter);
    communicator->team.dissenter = SHMWIN_NO_RANK;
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

// Where the parts after the team start in the shared file, and where the file ends.
struct offsets {
    size_t broadcasts, roll_call, end;
};

static struct offsets lay_out(int ranks)
{
    size_t page = shmwin_page_size();
    struct offsets at = {.broadcasts = shmwin_round_up(shmwin_team_bytes(ranks), page)};
    at.roll_call = at.broadcasts + shmwin_round_up(shmwin_broadcasts_bytes(ranks), page);
    at.end = at.roll_call + shmwin_round_up(shmwin_roll_call_bytes(ranks), page);
    return at;
}

// Returns 0 or -ENOMEM.
static int init_parts(struct shmwin_communicator *communicator, char *shared,
                      const struct shmwin_locality *localities, int ranks, int rank)
{
    struct offsets at = lay_out(ranks);
    uint64_t patience_ns = (uint64_t)shmwin_settings[SHMWIN_SETTING_PATIENCE] * 1000;
    if (shmwin_team_init(&communicator->team, shared, localities, ranks, rank) ||
        shmwin_broadcasts_init(&communicator->broadcasts, shared + at.broadcasts, ranks, rank,
                               patience_ns))
        return -ENOMEM;
    return shmwin_roll_call_init(&communicator->roll_call, shared + at.roll_call, ranks, rank,
                                 patience_ns);
}

static bool may_map(size_t bytes)
{
    struct rlimit limit;
    return communicators < MOST_COMMUNICATORS && getrlimit(RLIMIT_AS, &limit) == 0 &&
           mapped_bytes + bytes <= limit.rlim_cur / PARTS_OF_ADDRESS_SPACE;
}

static void discard(struct shmwin_communicator *communicator, struct shmwin_segment *segment)
{
    if (communicator) {
        shmwin_team_free(&communicator->team);
        shmwin_broadcasts_free(&communicator->broadcasts);
        shmwin_roll_call_free(&communicator->roll_call);
    }
    shmwin_segment_release(segment);
    free(communicator);
}

struct shmwin_communicator *shmwin_communicator_new(struct shmwin_agreement *agreement,
                                                    const struct shmwin_locality *localities)
{
    size_t bytes = lay_out(agreement->ranks).end;
    struct shmwin_communicator *communicator =
        may_map(bytes) ? calloc(1, sizeof *communicator) : NULL;
    shmwin_agreement_note(agreement, communicator ? 0 : -ENOMEM);
    struct shmwin_segment *segment = shmwin_share_new_file(agreement, bytes);
    if (communicator && segment)
        shmwin_agreement_note(agreement, init_parts(communicator, segment->base, localities,
                                                    agreement->ranks, agreement->rank));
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
    mapped_bytes -= lay_out(communicator->ranks).end;
    shmwin_circle_remove(&communicator->circle);
    discard(communicator, communicator->segment);
}
