// shmem/sync/wait.c: two sleepers wait for each of the updates that two wakers make.
//
// An update may be silent, as when lock.c takes back a writer bit. A sleep may time out early, but
// is sure to do so only after a silent update. So a lost wake-up is a deadlock.

#define SLEEPERS 2
#define WAKERS 2
#ifdef LIVENESS
#define UPDATES 2
#else
#define UPDATES 3
#endif

byte rings;
byte updates;
bool asleep[SLEEPERS];
bool was_silent; // the latest update
byte finished;

#ifdef NO_TIMEOUT
#define IS_OVERDUE false
#else
#define IS_OVERDUE (was_silent && updates > seen)
#endif

#ifdef LIVENESS
ltl all_updates_are_seen { <> (finished == SLEEPERS) }
#endif

inline arm()
{
    atomic { rings = rings | 1; armed_rings = rings; armed = true }
}

inline futex_wait()
{
    if
    :: asleep[_pid] = rings == armed_rings;
        do
        :: !asleep[_pid] -> break
#ifdef SLEEP_ON_AFTER_TIMEOUT
        :: IS_OVERDUE -> asleep[_pid] = rings == armed_rings
#else
        :: IS_OVERDUE -> break
#endif
        od
    :: true // it times out before anyone rings
    fi;
    atomic { asleep[_pid] = false; armed = false; armed_rings = 0 }
}

inline doze()
{
    if
#ifdef SLEEP_WITHOUT_CHECK
    :: !armed -> arm(); futex_wait()
#else
    :: !armed -> arm()
#endif
    :: else -> futex_wait()
    fi
}

active [SLEEPERS] proctype sleeper()
{
    byte seen, armed_rings;
    bool armed;
    do
    :: atomic { seen == UPDATES; finished++; break }
    :: else ->
        do
        :: updates > seen -> break
        :: else -> doze()
        od;
        atomic { seen++; armed = false; armed_rings = 0 }
    od
}

#ifdef CLEAR_WITHOUT_COUNT
#define RUNG (loaded - 1)
#else
#define RUNG (loaded + 1)
#endif

inline wake()
{
    loaded = rings;
    if
    :: atomic { loaded & 1 && rings == loaded -> rings = RUNG }
        atomic { asleep[0] = false; asleep[1] = false }
    :: else
    fi;
    loaded = 0
}

active [WAKERS] proctype waker()
{
    byte loaded;
    do
    :: atomic { updates < UPDATES; updates++; was_silent = true }
    :: atomic { updates < UPDATES; updates++; was_silent = false }
        if
        :: rings & 1 -> wake()
        :: else
        fi
    :: else -> break
    od
}
