// Broadcasts. The root posts the pieces in a mailbox that holds nothing else, and all other ranks
// read them there. So a receiver depends on the root alone, and on no order among different roots.
//
// A root whose mailbox stays full declines the call, even after some of its pieces. No rank can
// have finished it then, so all of them can leave it to the host.
#pragma once

#include "shmem/collective/mailbox.h"
#include "shmem/collective/patience.h"
#include "shmem/collective/stores.h"
#include "shmem/data/buffer.h"

// How far this rank has come in the broadcasts of one root.
struct shmwin_stream {
    struct shmwin_mark mark;
    uint64_t number; // counts the pieces, and the calls that were declined
};

struct shmwin_broadcasts {
    int rank, ranks;
    struct shmwin_mailbox *mailboxes;
    struct shmwin_bookmark *bookmarks; // a row for each reader, with one for each root
    size_t row_length;
    struct shmwin_stream *streams; // one per root
    struct shmwin_mark room;       // up to which this rank knows that it may post
    struct shmwin_stores stores;
    struct shmwin_patience patience;
};

size_t shmwin_broadcasts_bytes(int ranks);

// `shared` is zeroed and aligned to a page. Returns 0 or -ENOMEM; free them in any case.
int shmwin_broadcasts_init(struct shmwin_broadcasts *broadcasts, void *shared, int ranks, int rank,
                           uint64_t patience_ns);
void shmwin_broadcasts_free(struct shmwin_broadcasts *broadcasts);

enum shmwin_delivery { SHMWIN_DELIVERED, SHMWIN_TRUNCATED, SHMWIN_DECLINED };

// The ranks' buffers may have any layouts. MPI wants them to be equally long, but Open MPI lets a
// receiver's be longer, and programs count on that. One that is too short gets what fits.
enum shmwin_delivery shmwin_broadcast(struct shmwin_broadcasts *broadcasts,
                                      const struct shmwin_buffer *buffer, int root);
