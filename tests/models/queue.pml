// shmem/queue/: an origin sends to two targets over one lane of two slots, so the lane must turn.
//
// Every message must be carried out once, in order, on the right process, and every wait must end,
// whether or not the origin may drain. Idle polling blocks, which makes a lost call a deadlock.

#define TARGETS 2
#define NOBODY TARGETS
#define SLOTS 2
#define MESSAGES 4
#define IS_POSTED(number) (state[(number) % SLOTS] == 2 * (number) + 1)

mtype = { UNWATCHED, CALLED, WATCHED };

// The lane.
byte state[SLOTS], next;
byte addressee = NOBODY;     // the high bits of `polling`
mtype polling = UNWATCHED;   // and its low bits
bool consuming;

// The targets' endpoints.
bool doorbell[TARGETS], called_about[TARGETS];

// Only the assertions read these.
byte meant_for[SLOTS], carried_out;

inline carry_out_and_finish(number, process)
{
    atomic {
        assert(meant_for[number % SLOTS] == process);
        assert(carried_out == number);
        carried_out++
    }
    state[number % SLOTS] = 2 * number + 2;
    next = number + 1
}

#ifdef NO_SECOND_LOOK
#define STILL_OURS true
#else
#define STILL_OURS (addressee == _pid)
#endif

inline consume()
{
    number = next;
    do
    :: IS_POSTED(number) ->
        if
        :: STILL_OURS -> carry_out_and_finish(number, _pid); number++
        :: else -> break
        fi
    :: else -> break
    od;
    atomic { consuming = false; number = 0 }
}

inline serve_lane()
{
    if
    :: addressee == _pid ->
        if
        :: atomic { !consuming; consuming = true }
            consume()
        :: else
        fi
    :: else
    fi
}

inline answer_doorbell()
{
    doorbell[_pid] = false;
    if
    :: atomic { called_about[_pid]; called_about[_pid] = false }
        if
        :: atomic { addressee == _pid && polling == CALLED; polling = WATCHED }
            watching = true
        :: else
        fi
    :: else
    fi
}

inline drop_lane()
{
    if
    :: atomic { addressee == _pid && polling == WATCHED; polling = UNWATCHED }
    :: else
    fi;
    watching = false
}

active [TARGETS] proctype target()
{
    byte number;
    bool watching;
end:
    do
    :: doorbell[_pid] -> answer_doorbell()
    :: watching && IS_POSTED(next) -> serve_lane()
    :: watching -> drop_lane()
    od
}

inline call()
{
    atomic { addressee = connection; polling = CALLED }
#ifdef RING_FIRST
    doorbell[connection] = true;
    called_about[connection] = true
#else
    called_about[connection] = true;
    doorbell[connection] = true
#endif
}

inline drain()
{
    number = next;
    do
    :: number != posted -> carry_out_and_finish(number, connection); number++
    :: else -> break
    od;
#ifndef DRAIN_WITHOUT_FLAG
    consuming = false;
#endif
    if
    :: polling != CALLED -> call()
    :: else
    fi;
    number = 0
}

// Waits until all messages before `limit` are done.
inline await(limit)
{
    do
    :: reaped >= limit -> break
    :: atomic { reaped < limit && !IS_POSTED(limit - 1); reaped = limit }
        assert(carried_out >= reaped);
        break
    :: reaped < limit && polling == UNWATCHED -> call()
#ifdef DRAIN_WITHOUT_FLAG
    :: reaped < limit && has_vm -> drain()
#else
    :: atomic { reaped < limit && has_vm && !consuming; consuming = true }
        drain()
#endif
    od
}

inline turn_to(other)
{
    await(posted);
    atomic { connection = other; addressee = connection; polling = UNWATCHED }
}

active proctype origin()
{
    byte connection = NOBODY, posted, reaped, number;
    bool has_vm;
    if
    :: has_vm = true
    :: has_vm = false
    fi;
    do
    :: posted < MESSAGES ->
        if
        :: connection != 0 -> turn_to(0)
        :: connection != 1 -> turn_to(1)
        :: connection != NOBODY && posted - reaped == SLOTS -> await(posted - 1)
        :: connection != NOBODY && posted - reaped < SLOTS
        fi;
        atomic {
            meant_for[posted % SLOTS] = connection;
            state[posted % SLOTS] = 2 * posted + 1;
            posted++
        }
        if
        :: polling == UNWATCHED -> call()
        :: else
        fi
    :: else -> break
    od;
    await(posted);
    assert(carried_out == MESSAGES)
}
