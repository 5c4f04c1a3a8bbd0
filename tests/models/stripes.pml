// shmem/atomic/stripes.h: visitors and owners of two stripes. Threads 0 and 1 share rank 0 and so
// its announcement. Tags and counts only advise, so a one-element update may leave a stripe in
// either state.

#define THREADS 3
#define RANK (_pid / 2)
#define CLOSED 0
#define OWNED 1
#define OPEN 2

byte state[2];
byte visiting[2]; // by rank: a stripe's index + 1, or 0

// Who is at work in each stripe. Only the assertions read them.
byte atomic_users[2], plain_users[2];

inline use_cpu_atomic(stripe)
{
    atomic { atomic_users[stripe]++; assert(plain_users[stripe] == 0) }
    atomic_users[stripe]--
}

inline use_plainly(stripe)
{
    atomic { plain_users[stripe]++; assert(plain_users[stripe] + atomic_users[stripe] == 1) }
    plain_users[stripe]--
}

inline own(stripe)
{
    atomic { !(state[stripe] & OWNED); before = state[stripe]; state[stripe] = before | OWNED }
#ifndef NO_SCAN
    if
    :: before == OPEN -> visiting[0] != stripe + 1; visiting[1] != stripe + 1
    :: else
    fi
#endif
}

inline release(stripe)
{
    atomic { state[stripe] = CLOSED; before = 0 }
}

inline visit(stripe)
{
    if
#ifdef ANNOUNCE_BY_STORE
    :: visiting[RANK] = stripe + 1;
#else
    :: atomic { visiting[RANK] == 0; visiting[RANK] = stripe + 1 }
#endif
        if
        :: state[stripe] == OPEN -> use_cpu_atomic(stripe); done = true
        :: else
        fi;
        visiting[RANK] = 0
    :: true // another thread is on a visit, or the rank has made enough of them
    fi
}

inline update_one(stripe)
{
    visit(stripe);
    if
    :: atomic { done; done = false }
    :: else ->
        own(stripe);
        use_plainly(stripe);
        if
        :: release(stripe)
        :: atomic { state[stripe] = OPEN; before = 0 }
        fi
    fi
}

// An origin that drains its lane owns all stripes of a message at once.
inline update_both(first, second)
{
    own(first);
    own(second);
    use_plainly(first);
    release(first);
    release(second)
}

active [THREADS] proctype thread()
{
    byte before;
    bool done;
    do
    :: true -> update_one(0)
    :: _pid == 1 -> update_one(1)
    :: _pid != 1 -> own(0); use_plainly(0); release(0)
    :: _pid == 2 -> update_both(0, 1)
#ifdef ANY_ORDER
    :: _pid == 0 -> update_both(1, 0)
#else
    :: _pid == 0 -> update_both(0, 1)
#endif
    od
}
