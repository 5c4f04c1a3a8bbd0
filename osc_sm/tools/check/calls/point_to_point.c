// The wrappers of sends, receives and probes.
#include "osc_sm/tools/check/calls/requests.h"
#include "osc_sm/tools/check/calls/wrap.h"
#include "osc_sm/tools/check/order/order.h"
#include "osc_sm/tools/check/sampling/section.h"

// We need the status that the program may ignore.
#define DEMAND_STATUS \
    MPI_Status own_status; \
    status = status == MPI_STATUS_IGNORE ? &own_status : status

#define MESSAGE(Buffer, Count) \
    Buffer buffer, Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define MESSAGE_ARGUMENTS buffer, count, type, peer, tag, comm
#define DESCRIBE(kind) struct shmwin_envelope envelope = shmwin_envelope_of(kind, MESSAGE_ARGUMENTS)
#define BEGIN(kind) \
    DESCRIBE(kind); \
    shmwin_envelope_begin(&envelope)

#define LATER(name, plan_name, kind, Buffer, Count) \
    SHMWIN_WRAP(name, SHMWIN_RETURNS, (MESSAGE(Buffer, Count), MPI_Request * request), \
                (MESSAGE_ARGUMENTS, request), BEGIN(kind), \
                shmwin_request_note(request, &envelope, false, error)) \
    SHMWIN_WRAP(plan_name, SHMWIN_RETURNS, (MESSAGE(Buffer, Count), MPI_Request * request), \
                (MESSAGE_ARGUMENTS, request), DESCRIBE(kind), \
                shmwin_request_note(request, &envelope, true, error))

#define SENDS(Name, name, kind, form, Count) \
    SHMWIN_WRAP(Name##form, SHMWIN_WAITS, (MESSAGE(const void *, Count)), (MESSAGE_ARGUMENTS), \
                BEGIN(kind), shmwin_envelope_end(&envelope, NULL, error)) \
    LATER(I##name##form, Name##_init##form, kind, const void *, Count)

// A probe has taken the message, and with it the sender's order. A synchronous sender still learns
// that this receive has begun.
static struct shmwin_envelope begin_matched(void *buffer, MPI_Count count, MPI_Datatype type)
{
    struct shmwin_envelope envelope =
        shmwin_envelope_of(SHMWIN_FILLS, buffer, count, type, MPI_ANY_SOURCE, 0, MPI_COMM_NULL);
    shmwin_envelope_begin(&envelope);
    return envelope;
}

#define RECEIVES(form, Count) \
    SHMWIN_WRAP(Recv##form, SHMWIN_WAITS, (MESSAGE(void *, Count), MPI_Status * status), \
                (MESSAGE_ARGUMENTS, status), DEMAND_STATUS; \
                BEGIN(SHMWIN_RECEIVES), shmwin_envelope_end(&envelope, status, error)) \
    LATER(Irecv##form, Recv_init##form, SHMWIN_RECEIVES, void *, Count) \
    SHMWIN_WRAP( \
        Mrecv##form, SHMWIN_WAITS, \
        (void *buffer, Count count, MPI_Datatype type, MPI_Message *message, MPI_Status *status), \
        (buffer, count, type, message, status), DEMAND_STATUS; \
        struct shmwin_envelope envelope = begin_matched(buffer, count, type), \
        shmwin_envelope_end(&envelope, status, error)) \
    SHMWIN_WRAP(Imrecv##form, SHMWIN_RETURNS, \
                (void *buffer, Count count, MPI_Datatype type, MPI_Message *message, \
                 MPI_Request *request), \
                (buffer, count, type, message, request), \
                struct shmwin_envelope envelope = begin_matched(buffer, count, type), \
                shmwin_request_note(request, &envelope, false, error))

struct exchange {
    struct shmwin_envelope sent, received;
};

// MPI_Sendrecv_replace may call PMPI_Sendrecv.
static struct exchange begin_exchange(struct shmwin_envelope sent, struct shmwin_envelope received)
{
    shmwin_envelope_begin(&sent);
    shmwin_hide_calls(true);
    return (struct exchange){sent, received};
}

static void end_exchange(struct exchange *exchange, const MPI_Status *status, int error)
{
    shmwin_hide_calls(false);
    shmwin_envelope_end(&exchange->sent, NULL, error);
    shmwin_envelope_end(&exchange->received, status, error);
}

#define EXCHANGE(Count) \
    const void *from, Count from_count, MPI_Datatype from_type, int target, int target_tag, \
        void *to, Count count, MPI_Datatype type, int source, int source_tag, MPI_Comm comm
#define EXCHANGE_ARGUMENTS \
    from, from_count, from_type, target, target_tag, to, count, type, source, source_tag, comm
#define REPLACEMENT(Count) \
    void *to, Count count, MPI_Datatype type, int target, int target_tag, int source, \
        int source_tag, MPI_Comm comm
#define REPLACEMENT_ARGUMENTS to, count, type, target, target_tag, source, source_tag, comm
#define BEGIN_EXCHANGE(...) \
    DEMAND_STATUS; \
    struct exchange exchange = begin_exchange( \
        shmwin_envelope_of(SHMWIN_SENDS, __VA_ARGS__, target, target_tag, comm), \
        shmwin_envelope_of(SHMWIN_RECEIVES, to, count, type, source, source_tag, comm))

#define MESSAGES(form, Count, Displacement) \
    SENDS(Send, send, SHMWIN_SENDS, form, Count) \
    SENDS(Bsend, bsend, SHMWIN_SENDS, form, Count) \
    SENDS(Rsend, rsend, SHMWIN_SENDS, form, Count) \
    SENDS(Ssend, ssend, SHMWIN_SENDS_SYNCHRONOUSLY, form, Count) \
    RECEIVES(form, Count) \
    SHMWIN_WRAP(Sendrecv##form, SHMWIN_WAITS, (EXCHANGE(Count), MPI_Status * status), \
                (EXCHANGE_ARGUMENTS, status), BEGIN_EXCHANGE(from, from_count, from_type), \
                end_exchange(&exchange, status, error)) \
    SHMWIN_WRAP(Sendrecv_replace##form, SHMWIN_WAITS, (REPLACEMENT(Count), MPI_Status * status), \
                (REPLACEMENT_ARGUMENTS, status), BEGIN_EXCHANGE(to, count, type), \
                end_exchange(&exchange, status, error))
SHMWIN_FOR_EACH_FORM(MESSAGES)

#define PROBE(name, waiting, has_found, takes, arguments, ...) \
    SHMWIN_WRAP(name, waiting, (int source, int tag, MPI_Comm comm, __VA_ARGS__), \
                (source, tag, comm, SHMWIN_UNPACK arguments), DEMAND_STATUS, \
                if (error == MPI_SUCCESS && (has_found)) \
                    shmwin_message_found(comm, status, takes))
PROBE(Probe, SHMWIN_WAITS, true, false, (status), MPI_Status *status)
PROBE(Iprobe, SHMWIN_RETURNS, *flag, false, (flag, status), int *flag, MPI_Status *status)
PROBE(Mprobe, SHMWIN_WAITS, true, true, (message, status), MPI_Message *message, MPI_Status *status)
PROBE(Improbe, SHMWIN_RETURNS, *flag, true, (flag, message, status), int *flag,
      MPI_Message *message, MPI_Status *status)

#if SHMWIN_HAS_MPI_4

// Its status says nothing of the message that it has received.
static struct shmwin_envelope begin_later_exchange(void)
{
    struct shmwin_envelope envelope = shmwin_blank_envelope(SHMWIN_ASSUMES);
    shmwin_check_enter();
    shmwin_order_lose_track();
    shmwin_check_leave();
    shmwin_call_pause_sampling();
    envelope.buffer.pauses = 1;
    shmwin_deadlock_rule_out();
    shmwin_envelope_begin(&envelope);
    return envelope;
}

#define LATER_EXCHANGE(name, parameters, arguments) \
    SHMWIN_WRAP(name, SHMWIN_RETURNS, (parameters, MPI_Request * request), \
                (SHMWIN_UNPACK arguments, request), \
                struct shmwin_envelope envelope = begin_later_exchange(), \
                shmwin_request_note(request, &envelope, false, error))
#define LATER_EXCHANGES(form, Count, Displacement) \
    LATER_EXCHANGE(Isendrecv##form, EXCHANGE(Count), (EXCHANGE_ARGUMENTS)) \
    LATER_EXCHANGE(Isendrecv_replace##form, REPLACEMENT(Count), (REPLACEMENT_ARGUMENTS))
SHMWIN_FOR_EACH_FORM(LATER_EXCHANGES)

// Later releases have made it const.
typedef __typeof__(_Generic(&PMPI_Pready_list, int (*)(int, int *, MPI_Request)
                            : (int *)NULL, default
                            : (const int *)NULL)) partition_list;

#define PARTITIONED(name, arguments, ...) \
    SHMWIN_WRAP(name, SHMWIN_RETURNS, (__VA_ARGS__), arguments, shmwin_begin_unknown_order(), \
                shmwin_end_unknown_order())
PARTITIONED(Pready, (partition, request), int partition, MPI_Request request)
PARTITIONED(Pready_range, (low, high, request), int low, int high, MPI_Request request)
PARTITIONED(Pready_list, (length, list, request), int length, partition_list list,
            MPI_Request request)
PARTITIONED(Parrived, (request, partition, flag), MPI_Request request, int partition, int *flag)

#endif
