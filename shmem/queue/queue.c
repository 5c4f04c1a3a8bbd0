// Cuts work into messages.
#include "shmem/queue/queue.h"

#include "shmem/data/copy.h"
#include "shmem/data/transfer.h"
#include "shmem/queue/vm_update.h"
#include "shmem/sync/wait.h"

enum {
    MOST_STEPS = 64,
    STEPS_PER_ELEMENT = 3, // a pair with a gap may take this many more to finish
    LEAST_CHUNK = 2048,
    LEAST_CHUNKS = 4,       // per operation, so that origin and target copy at the same time
    SKIP_LANE_BYTES = 4096, // from this size on, skip the lane if the target is away
    PROGRESS_PER_NUDGE = 128,
};

// The target's layout for one message.
struct chunk {
    size_t bytes, length;
    struct shmwin_step steps[MOST_STEPS + STEPS_PER_ELEMENT];
};

static void take_strip(struct chunk *chunk, struct shmwin_cursor *target, size_t most_bytes)
{
    struct shmwin_strip strip = shmwin_cursor_take(target, most_bytes);
    chunk->steps[chunk->length++] = (struct shmwin_step){.offset = (ptrdiff_t)strip.at,
                                                         .stride = strip.stride,
                                                         .size = strip.size,
                                                         .count = strip.count};
    chunk->bytes += strip.size * strip.count;
}

// Takes whole elements, no more than `most_bytes`, which is a multiple of `element`.
static void take_chunk(struct chunk *chunk, struct shmwin_cursor *target, size_t most_bytes,
                       size_t element)
{
    chunk->bytes = chunk->length = 0;
    do
        take_strip(chunk, target, most_bytes - chunk->bytes);
    while (chunk->bytes < most_bytes && chunk->length < MOST_STEPS);
    while (element > 1 && chunk->bytes % element)
        take_strip(chunk, target, element - chunk->bytes % element);
}

static char *take_run(struct shmwin_cursor *cursor, size_t bytes)
{
    char *run = (char *)shmwin_cursor_address(cursor);
    shmwin_cursor_pass(cursor, bytes, 1);
    return run;
}

static void pack(char *to, struct shmwin_cursor *from, size_t bytes)
{
    if (shmwin_cursor_run_length(from) >= bytes) {
        shmwin_copy(to, take_run(from, bytes), bytes);
        return;
    }
    struct shmwin_cursor packed;
    shmwin_cursor_run(&packed, (uintptr_t)to, bytes);
    shmwin_transfer(&packed, from, bytes);
}

static void send(const struct shmwin_queue *queue, const struct shmwin_queue_work *work,
                 const struct chunk *chunk, bool scattered_result)
{
    bool is_run = chunk->length == 1 && chunk->steps[0].count == 1;
    struct shmwin_message message = {
        .action = (uint8_t)work->action,
        .op = (uint8_t)work->op,
        .type = (uint8_t)work->type,
        .steps = is_run ? 0 : (uint16_t)chunk->length,
        .bytes = (uint16_t)chunk->bytes,
        .stripes = queue->stripes_there,
        .address = (uintptr_t)chunk->steps[0].offset,
    };
    struct shmwin_destination destination = {0};
    if (scattered_result)
        destination.cursor = work->result;
    else if (shmwin_message_fetches(&message))
        destination.run = take_run(work->result, chunk->bytes);

    struct shmwin_draft draft = shmwin_outbox_draft(queue, message, destination);
    if (!is_run)
        memcpy(draft.payload.steps, chunk->steps, chunk->length * sizeof *chunk->steps);
    size_t operand_bytes = shmwin_message_operand_bytes(&message);
    if (operand_bytes)
        pack(draft.payload.operand, work->operand, operand_bytes);
    shmwin_outbox_post(draft.sender);
}

static size_t chunk_bytes(const struct shmwin_queue_work *work, bool away)
{
    size_t bytes = away ? SHMWIN_LANE_CHUNK : shmwin_max(work->bytes / LEAST_CHUNKS, LEAST_CHUNK);
    bytes = shmwin_min(shmwin_round_up(bytes, SHMWIN_LINE), SHMWIN_LANE_CHUNK);
    return bytes - bytes % shmwin_type_size(work->type);
}

// Does the work with process_vm_*, or one step of it if it is an update, and leaves the rest in it.
// False if Linux has refused some.
static bool skip_lane(const struct shmwin_queue *queue, struct shmwin_queue_work *work)
{
    struct shmwin_queue_work step = *work;
    if (work->action == SHMWIN_UPDATE && work->bytes > SHMWIN_VM_UPDATE_BYTES)
        step.bytes = SHMWIN_VM_UPDATE_BYTES - SHMWIN_VM_UPDATE_BYTES % shmwin_type_size(work->type);
    size_t done = shmwin_outbox_skip_lane(queue, &step);
    work->bytes -= done;
    if (work->bytes) {
        shmwin_cursor_skip(work->target, done);
        shmwin_cursor_skip(work->action == SHMWIN_GET ? work->result : work->operand, done);
    }
    return done == step.bytes;
}

void shmwin_queue_submit(const struct shmwin_queue *queue, const struct shmwin_queue_work *work)
{
    struct shmwin_queue_work rest = *work;
    bool may_skip_lane =
        work->action <= SHMWIN_UPDATE && (work->is_due || work->bytes >= SKIP_LANE_BYTES);
    bool fetches = work->action != SHMWIN_PUT && work->action != SHMWIN_UPDATE;
    bool scattered_result = fetches && shmwin_cursor_run_length(work->result) < work->bytes;
    while (rest.bytes) {
        bool away = shmwin_outbox_finds_away(queue);
        if (away && may_skip_lane) {
            may_skip_lane = skip_lane(queue, &rest);
            continue;
        }
        struct chunk chunk;
        size_t most = rest.bytes > LEAST_CHUNK ? chunk_bytes(work, away) : rest.bytes;
        take_chunk(&chunk, work->target, shmwin_min(most, rest.bytes),
                   shmwin_type_size(work->type));
        send(queue, work, &chunk, scattered_result);
        rest.bytes -= chunk.bytes;
    }
    if (scattered_result)
        shmwin_outbox_flush(queue->stripes, queue, true);
}

void shmwin_queue_skip_lane(const struct shmwin_queue *queue, const struct shmwin_queue_work *work)
{
    struct shmwin_queue_work rest = *work;
    if (!skip_lane(queue, &rest))
        shmwin_queue_submit(queue, &rest);
}

void shmwin_queue_transfer(const struct shmwin_queue *queue, bool puts, struct shmwin_cursor *here,
                           struct shmwin_cursor *there, size_t bytes)
{
    struct shmwin_queue_work work = {.action = puts ? SHMWIN_PUT : SHMWIN_GET,
                                     .op = SHMWIN_REPLACE,
                                     .type = SHMWIN_U8,
                                     .target = there,
                                     .operand = here,
                                     .result = here,
                                     .bytes = bytes};
    shmwin_queue_submit(queue, &work);
}

void shmwin_queue_copy(const struct shmwin_queue *queue, bool puts, uintptr_t here, uintptr_t there,
                       size_t bytes)
{
    if (puts && bytes && bytes <= LEAST_CHUNK) {
        shmwin_outbox_put(queue, there, (const void *)here, bytes);
        return;
    }
    struct shmwin_cursor near, far;
    shmwin_cursor_run(&near, here, bytes);
    shmwin_cursor_run(&far, there, bytes);
    shmwin_queue_transfer(queue, puts, &near, &far, bytes);
}

SHMWIN_INLINE bool copy_by(enum shmwin_way way, const struct shmwin_queue *queue, bool puts,
                           uintptr_t here, uintptr_t there, size_t bytes)
{
    if (way != SHMWIN_BY_LANE && shmwin_outbox_try_vm_copy(queue, puts, here, there, bytes))
        return true;
    shmwin_queue_copy(queue, puts, here, there, bytes);
    return shmwin_queue_try_complete(queue);
}

SHMWIN_NOINLINE static bool copy_by_choice(const struct shmwin_queue *queue, bool puts,
                                           uintptr_t here, uintptr_t there, size_t bytes)
{
    struct shmwin_choice *choice = &queue->connection->choices[puts][shmwin_choice_class(bytes)];
    enum shmwin_way way = shmwin_choice_next(choice);
    uint64_t start = way == SHMWIN_BY_VM ? 0 : shmwin_now_ns();
    bool is_complete = copy_by(way, queue, puts, here, there, bytes);
    if (is_complete && way != SHMWIN_BY_VM)
        shmwin_choice_report(choice, way, bytes, shmwin_now_ns() - start);
    return is_complete;
}

// On a crowded node, a wait for the lane may cost a whole time slice.
bool shmwin_queue_copy_now(const struct shmwin_queue *queue, bool puts, uintptr_t here,
                           uintptr_t there, size_t bytes)
{
    bool is_short = bytes < SHMWIN_CHOICE_FROM;
    if (bytes >= SHMWIN_CHOICE_BELOW || (!is_short && shmwin_wait_is_crowded()) ||
        shmwin_outbox_finds_away(queue))
        return copy_by(SHMWIN_BY_VM, queue, puts, here, there, bytes);
    return is_short ? copy_by(SHMWIN_BY_LANE, queue, puts, here, there, bytes)
                    : copy_by_choice(queue, puts, here, there, bytes);
}

void shmwin_queue_flush(const struct shmwin_stripes *stripes, const struct shmwin_queue *queue,
                        bool results_only)
{
    if (shmwin_outbox_has_pending())
        shmwin_outbox_flush(stripes, queue, results_only);
    shmwin_inbox_serve(); // a loop that polls with flushes is inside MPI, so it serves its peers
}

bool shmwin_queue_try_complete(const struct shmwin_queue *queue)
{
    if (!shmwin_outbox_try_complete(queue))
        return false;
    shmwin_inbox_serve(); // as a flush does
    return true;
}

bool shmwin_queue_is_independent(const struct shmwin_queue *queue)
{
    return shmwin_outbox_can_drain(queue);
}

void shmwin_queue_urge(const struct shmwin_queue *queue)
{
    shmwin_outbox_urge(queue);
}

static void forget(struct shmwin_connection *connection)
{
    shmwin_inbox_forget(connection);
    shmwin_outbox_forget(connection);
}

int shmwin_queue_connect(struct shmwin_handle endpoint, int fd)
{
    shmwin_endpoint_sweep(forget);
    return shmwin_endpoint_connect(endpoint, fd);
}

int shmwin_queue_progress(void)
{
    static _Atomic unsigned calls; // threads may lose counts
    unsigned count = atomic_load_explicit(&calls, memory_order_relaxed) + 1;
    atomic_store_explicit(&calls, count, memory_order_relaxed);
    if (count % PROGRESS_PER_NUDGE == 0)
        shmwin_outbox_nudge();
    return shmwin_inbox_serve();
}

void shmwin_queue_suspend(void)
{
    shmwin_inbox_hold();
    if (shmwin_own_endpoint)
        shmwin_vm_seal(&shmwin_own_endpoint->vm_gate);
}

void shmwin_queue_resume(void)
{
    if (shmwin_own_endpoint)
        shmwin_vm_unseal(&shmwin_own_endpoint->vm_gate);
    shmwin_inbox_let_go();
}

void shmwin_queue_stop(void)
{
    shmwin_inbox_reset();
    shmwin_outbox_reset();
    shmwin_endpoint_close();
}
