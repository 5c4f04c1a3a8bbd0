// shmem/sync/wait.c: two sleepers wait for each of the updates that two wakers make.
//
// The sleep has no timeout here, so a lost wake-up is a deadlock.

#define SLEEPERS 2
#define WAKERS 2
#define UPDATES 2

byte rings;
byte updates;
bool asleep[SLEEPERS];

inline arm()
{
    atomic { rings = rings | 1; armed_rings = rings; armed = true }
}

inline futex_wait()
{
    asleep[_pid] = rings == armed_rings;
    !asleep[_pid];
    armed = false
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
    :: seen == WAKERS * UPDATES -> break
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
    byte made, loaded;
    for (made : 1 .. UPDATES) {
        updates++;
        if
        :: rings & 1 -> wake()
        :: else
        fi
    }
}
