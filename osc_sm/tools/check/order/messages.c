#include "osc_sm/tools/check/order/messages.h"

#include "osc_sm/tools/check/order/order.h"
#include "osc_sm/tools/journal/journal.h"
#include "shmem/sync/wait.h"

enum { RING = 32 };

// The clocks follow it, one for each entry. A full ring loses its oldest message.
struct channel {
    alignas(SHMWIN_LINE) atomic_bool is_locked;
    bool is_ambiguous; // the messages that it holds cannot be told apart
    uint32_t first, end;
    struct entry {
        int tag;
        bool is_taken;
        uintptr_t comm;
    } entries[RING];
};

static char *channels;

static size_t channel_bytes(void)
{
    return sizeof(struct channel) + RING * shmwin_words_of_clock() * sizeof(uint32_t);
}

bool shmwin_messages_start(void)
{
    size_t ranks = (size_t)shmwin_ranks;
    return channels ||
           (channels = shmwin_journal_share("messages", ranks * ranks * channel_bytes()));
}

static struct channel *open_channel(int from, int to)
{
    struct channel *channel =
        (void *)(channels + (size_t)(from * shmwin_ranks + to) * channel_bytes());
    struct shmwin_waiter waiter = {.quiet = true};
    while (atomic_exchange(&channel->is_locked, true))
        shmwin_wait(&waiter, NULL);
    return channel;
}

static shmwin_shared_clock *clock_of(struct channel *channel, uint32_t number)
{
    return (shmwin_shared_clock *)(channel + 1) + number % RING * shmwin_words_of_clock();
}

// A sender's clock only grows, so releasing into an old entry overwrites it.
void shmwin_message_send(int to, int tag, uintptr_t comm)
{
    shmwin_order_publish();
    if (!shmwin_order_knows(to))
        return;
    struct channel *channel = open_channel(shmwin_own_rank, to);
    channel->first += channel->end - channel->first == RING;
    channel->entries[channel->end % RING] = (struct entry){tag, false, comm};
    shmwin_clock_release(shmwin_own_clock(), clock_of(channel, channel->end++));
    channel->is_locked = false;
}

// Returns the number of the entry whose clock to take, or the channel's end. A receive that takes
// a later clock still uses up the oldest entry, so that all who follow it get later ones too.
static uint32_t match(struct channel *channel, int tag, size_t earlier, bool takes)
{
    struct entry *oldest = NULL;
    uint32_t found = channel->end;
    size_t seen = 0;
    for (uint32_t number = channel->first; number != channel->end; number++) {
        struct entry *entry = &channel->entries[number % RING];
        if (entry->is_taken || entry->tag != tag)
            continue;
        oldest = oldest ? oldest : entry;
        channel->is_ambiguous |= entry->comm != oldest->comm;
        found = seen++ == earlier ? number : found;
    }
    found = channel->is_ambiguous ? channel->end : found;
    if (oldest && takes)
        oldest->is_taken = true;
    while (channel->first != channel->end && channel->entries[channel->first % RING].is_taken)
        channel->first++;
    channel->is_ambiguous &= channel->first != channel->end;
    return found;
}

void shmwin_message_receive(int from, int tag, size_t earlier, bool takes)
{
    if (!shmwin_order_knows(from)) {
        shmwin_order_assume();
        return;
    }
    struct channel *channel = open_channel(from, shmwin_own_rank);
    uint32_t found = match(channel, tag, earlier, takes);
    if (found == channel->end || shmwin_order_has_lost_track(from) ||
        shmwin_order_has_lost_track(shmwin_own_rank))
        shmwin_order_assume_from(from);
    else
        shmwin_clock_acquire(shmwin_own_clock(), clock_of(channel, found));
    channel->is_locked = false;
}
