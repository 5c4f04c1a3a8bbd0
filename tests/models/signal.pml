// shmem/sync/signal.c: two targets and two origins, for any number of epochs. Target 1 and origin 1
// meet only in every other epoch, so groups change and ranks run ahead of each other.
//
// An origin may be at a target only while that is exposed to it, and every epoch must end. The
// count has 2 bits in place of 32, so the search passes through its wrap. bell.pml covers sleep.

#define TARGETS 2
#define ORIGINS 2
#define WRAP 4
#define MEET(target, origin) (target == 0 || origin == 0 || odd[_pid])
#define ORIGIN (_pid - TARGETS)

byte posts[ORIGINS]; // a bit for each target
byte completions[TARGETS];

bool odd[TARGETS + ORIGINS]; // each rank's epoch

// Posted and not yet completed, a bit for each origin. Only the assertions read it.
byte exposed_to[TARGETS];

#ifdef LIVENESS
// A rank whose epochs end has odd ones and even ones for ever.
#define GOES_ON(rank) ([] <> odd[rank] && [] <> !odd[rank])
ltl epochs_end { GOES_ON(0) && GOES_ON(1) && GOES_ON(2) && GOES_ON(3) }
#endif

inline post(origin)
{
    if
    :: MEET(_pid, origin) ->
        atomic { due = (due + 1) % WRAP; exposed_to[_pid] = exposed_to[_pid] | 1 << origin }
#ifdef FLIP_BY_STORE
        loaded = posts[origin];
        atomic { posts[origin] = loaded ^ 1 << _pid; loaded = 0 }
#else
        posts[origin] = posts[origin] ^ 1 << _pid
#endif
    :: else
    fi
}

#ifdef ORDERED_COMPARISON
#define ALL_COMPLETED (completions[_pid] >= due)
#else
#define ALL_COMPLETED (completions[_pid] == due)
#endif

active [TARGETS] proctype exposer()
{
    byte due, loaded;
    do
    :: post(0);
        post(1);
        // It polls, as the code does, so only the liveness search sees it wait in vain.
        do
        :: ALL_COMPLETED -> break
        :: else -> skip
        od;
        atomic { assert(!exposed_to[_pid]); odd[_pid] = !odd[_pid] }
    od
}

inline await_post(target)
{
    if
    :: MEET(target, ORIGIN) ->
        (posts[ORIGIN] ^ parity) >> target & 1;
#ifndef PARITY_KEPT
        parity = parity ^ 1 << target;
#endif
        assert(exposed_to[target] >> ORIGIN & 1)
    :: else
    fi
}

inline complete(target)
{
    if
    :: MEET(target, ORIGIN) ->
        exposed_to[target] = exposed_to[target] & ~(1 << ORIGIN);
#ifdef COUNT_BY_STORE
        loaded = completions[target];
        atomic { completions[target] = (loaded + 1) % WRAP; loaded = 0 }
#else
        completions[target] = (completions[target] + 1) % WRAP
#endif
    :: else
    fi
}

active [ORIGINS] proctype accessor()
{
    byte parity, loaded;
    do
    :: await_post(0);
        await_post(1);
        complete(0);
        complete(1);
        odd[_pid] = !odd[_pid]
    od
}
