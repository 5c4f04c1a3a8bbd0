// shmem/queue/ordering.h: an origin posts a put and then sends a message. Two threads of the target
// each run the host's progress any number of times, and may stop for good. The put has arrived
// before either takes the message in, and the origin never waits for threads that have stopped.

bool is_posted, has_arrived, is_sent, is_locked;
byte threads_in_progress;

active proctype origin()
{
    is_posted = true;
#ifdef ALWAYS_WAIT
    has_arrived;
#elif !defined NEVER_WAIT
    if
    :: threads_in_progress > 0 -> has_arrived
    :: else
    fi;
#endif
    is_sent = true
}

inline serve()
{
    if
    :: atomic { !is_locked -> is_locked = true }
        if
        :: is_posted -> has_arrived = true
        :: else
        fi;
        is_locked = false
#ifdef SERVE_IF_FREE
    :: is_locked
#endif
    fi
}

active [2] proctype thread()
{
    do
    :: break
    ::
#ifdef SERVE_BEFORE_ENTERING
        serve();
        threads_in_progress++;
#else
        threads_in_progress++;
        serve();
#endif
        assert(!is_sent || has_arrived);
#ifdef SERVE_BEFORE_LEAVING
        serve();
        threads_in_progress--
#else
        threads_in_progress--;
        serve()
#endif
    od
}
