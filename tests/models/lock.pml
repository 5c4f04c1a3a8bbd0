// shmem/sync/lock.[ch] and reservation.c: three ranks, two locks and the gate.
//
// The streak is advice, so to miss the fast path and to restore the bias are free choices. A wait
// blocks while its cause lasts, which makes a deadlock show.
//
// Safety must not depend on reservations, so in that search giving way is a free choice too. The
// liveness search follows them, and demands that every rank gets every lock that it asks for. It
// starts where pauses have grown to outlast any holder: a gap comes only when nobody can move.

#define RANKS 3
#define GATE 2
#define REVOKED 1
#define DRAINED 2
#define WRITER 4
#define READER 8
#define IDLE (REVOKED | DRAINED)

#define MARKED(rank, lock) (marks[rank] >> lock & 1)
#define HAS_READERS(lock) \
    (word[lock] >= READER || MARKED(0, lock) || MARKED(1, lock) || MARKED(2, lock))

byte word[GATE + 1];
byte marks[RANKS];

// Who is inside. Only the assertions read them.
byte readers[GATE + 1], writers[GATE];

// Rank 0 may keep its shared lock until rank 1 has had one too, as if it awaited a message.
bool wants_company;

#ifdef LIVENESS
// A time is a place in the order in which the present waiters began, from 1.
byte since[RANKS], reserved[GATE + 1], waiters;
bool gap;

#define IS_RESERVED(lock) (reserved[lock] != 0)
#define GIVES_WAY(lock) \
    (IS_RESERVED(lock) && (!since[_pid] || reserved[lock] < since[_pid]) && !gap)
#define PASSES(lock) (!GIVES_WAY(lock))
#define IS_OLDEST(lock) (!IS_RESERVED(lock) || reserved[lock] > since[_pid])
#define MOVE_UP(time) time = (time == since[_pid] -> 0 : time - (time > since[_pid]))

inline wait_for_turn(lock, cause_is_gone)
{
    atomic {
        waiters = waiters + !since[_pid];
        since[_pid] = (since[_pid] -> since[_pid] : waiters);
        reserved[lock] = (IS_OLDEST(lock) -> since[_pid] : reserved[lock])
    }
    do
    :: atomic { cause_is_gone; blocker = 0; break }
    :: d_step { IS_OLDEST(lock); reserved[lock] = since[_pid] }
#ifndef NO_GAPS
    :: atomic { timeout && !gap; gap = true }
#endif
    od
}

inline finish()
{
    if
    :: since[_pid] ->
        MOVE_UP(reserved[0]); MOVE_UP(reserved[GATE]);
        MOVE_UP(since[(_pid + 1) % RANKS]); MOVE_UP(since[(_pid + 2) % RANKS]);
        since[_pid] = 0;
        waiters--;
        gap = false
    :: else
    fi
}

ltl nobody_starves { [] <> !since[0] && [] <> !since[1] && [] <> !since[2] }
#else
#define IS_RESERVED(lock) false
#define GIVES_WAY(lock) true
#define PASSES(lock) true
#define wait_for_turn(lock, cause_is_gone) atomic { cause_is_gone; blocker = 0 }
#define finish() skip
#endif

#ifdef READERS_NEVER_GIVE_WAY
#define READER_PASSES(lock) true
#else
#define READER_PASSES(lock) PASSES(lock)
#endif

#ifdef WRITERS_IGNORE_GATE
#define WRITER_PASSES(lock) PASSES(lock)
#else
#define WRITER_PASSES(lock) (PASSES(lock) && PASSES(GATE))
#endif
#define WRITER_GIVES_WAY(lock) (GIVES_WAY(lock) || GIVES_WAY(GATE))

// A writer also looks again if the bias is back, to revoke it.
#define READERS_ARE_GONE (!blocker || !HAS_READERS(blocker - 1) || !(word[blocker - 1] & REVOKED))
#define IS_OPEN(lock) (!(word[lock] & WRITER) && READER_PASSES(lock))

inline mark(lock)
{
    marks[_pid] = marks[_pid] | 1 << lock
}

inline unmark(lock)
{
    marks[_pid] = marks[_pid] & ~(1 << lock)
}

inline try_biased(lock)
{
    if
    :: !(word[lock] & REVOKED) ->
        mark(lock);
#ifdef NO_SECOND_LOOK
        ok = true
#else
        if
        :: atomic { !(word[lock] & REVOKED); ok = true }
        :: else -> unmark(lock)
        fi
#endif
    :: else
    fi
}

inline read(lock)
{
    atomic { finish(); readers[lock]++; assert(writers[0] == 0 && (lock == 0 || writers[1] == 0)) }
    if
    :: atomic { _pid == 0 && lock == 0; wants_company = true }
        !wants_company
    :: atomic { _pid == 1 && lock == 0; wants_company = false }
    :: lock != 0
    fi;
    readers[lock]--
}

inline shared(lock)
{
    try_biased(lock);
    if
    :: atomic { ok; ok = false }
        read(lock);
        unmark(lock)
    :: else ->
        do
        :: if
            :: READER_PASSES(lock) ->
                if
                :: atomic { !(word[lock] & WRITER); word[lock] = word[lock] + READER; break }
                :: atomic {
                        !(word[lock] & WRITER) && !IS_RESERVED(lock);
                        word[lock] = (word[lock] + READER) & ~IDLE;
                        break
                    }
                :: word[lock] & WRITER
                fi
            :: GIVES_WAY(lock)
            fi;
            wait_for_turn(lock, IS_OPEN(lock))
        od;
        read(lock);
        word[lock] = word[lock] - READER
    fi
}

inline take_word(lock)
{
    if
    :: word[lock] >= READER -> atomic { word[lock] = word[lock] | REVOKED; blocker = lock + 1 }
#ifdef TAKE_BY_STORE
    :: word[lock] < WRITER -> atomic { word[lock] = word[lock] | REVOKED | WRITER; has_word = true }
#else
    :: atomic { word[lock] < WRITER; word[lock] = word[lock] | REVOKED | WRITER; has_word = true }
#endif
    :: word[lock] < READER && word[lock] & WRITER
    fi
}

// Sets `blocker` to the lock + 1 if readers are in the way.
inline drain(lock)
{
    seen = word[lock];
    if
    :: atomic { !(seen & REVOKED); seen = word[lock]; word[lock] = seen | REVOKED }
    :: else
    fi;
    if
    :: atomic { seen >= READER; seen = 0; blocker = lock + 1 }
    :: atomic { seen < READER && seen & DRAINED; seen = 0 }
    :: atomic { seen < READER && !(seen & DRAINED); seen = 0; ok = !MARKED(0, lock) }
        ok = ok && !MARKED(1, lock);
        if
        :: ok && !MARKED(2, lock) -> atomic { word[lock] = word[lock] | DRAINED; ok = false }
        :: else -> atomic { blocker = lock + 1; ok = false }
        fi
    fi
}

// Sets `ok`, or leaves without the writer bit.
inline try_exclusive(lock)
{
    if
    :: WRITER_PASSES(lock) ->
        if
        :: !has_word -> take_word(lock)
        :: else
        fi;
        if
        :: has_word ->
            drain(lock);
            if
            :: !blocker -> drain(GATE); ok = !blocker
            :: else
            fi
        :: else
        fi
    :: WRITER_GIVES_WAY(lock)
    fi;
#ifdef WAIT_WITH_WRITER_BIT
    READERS_ARE_GONE || !has_word;
#endif
    atomic { word[lock] = word[lock] - (has_word && !ok -> WRITER : 0); has_word = false }
}

inline exclusive(lock)
{
    if
    :: atomic { word[lock] == IDLE; word[lock] = IDLE | WRITER }
        d_step {
            ok = word[GATE] == IDLE && !IS_RESERVED(lock) && !IS_RESERVED(GATE);
            has_word = !ok
        }
    :: true
    fi;
    do
    :: ok -> break
    :: else ->
        try_exclusive(lock);
        if
        :: ok -> break
        :: else ->
            wait_for_turn(lock, WRITER_PASSES(lock) && !(word[lock] & WRITER) && READERS_ARE_GONE)
        fi
    od;
    atomic {
        finish();
        ok = false;
        writers[lock]++;
        assert(writers[lock] + readers[lock] + readers[GATE] == 1)
    }
    writers[lock]--;
    word[lock] = word[lock] - WRITER
}

inline find_no_writer()
{
    if
    :: IS_OPEN(0) -> ok = IS_OPEN(1)
    :: atomic { word[0] & WRITER || GIVES_WAY(0); ok = false }
    fi
}

inline all()
{
    try_biased(GATE);
    do
    :: ok -> break
    :: else ->
        find_no_writer();
        if
        :: ok ->
#ifndef UNCOUNTED_SCAN
            word[GATE] = word[GATE] + READER;
#endif
            find_no_writer();
            if
            :: ok -> mark(GATE); word[GATE] = word[GATE] & ~IDLE
            :: else
            fi;
#ifndef UNCOUNTED_SCAN
            word[GATE] = word[GATE] - READER
#endif
        :: else
        fi;
        if
        :: ok -> break
        :: else -> wait_for_turn(GATE, IS_OPEN(0) && IS_OPEN(1))
        fi
    od;
    ok = false;
    read(GATE);
    unmark(GATE)
}

// All choices at once would take the liveness search half a minute, so each run keeps to one mix:
// two readers against a writer, or two writers against lock_all.
#ifdef LIVENESS
mtype = { TWO_READERS, TWO_WRITERS };
mtype mix;
#define IN(some_mix) (mix == some_mix)
#else
#define IN(some_mix) true
#endif

active proctype reader_or_writer()
{
    byte seen, blocker;
    bool ok, has_word;
#ifdef LIVENESS
    if
    :: mix = TWO_WRITERS
    :: mix = TWO_READERS
    fi;
#endif
    do
    :: IN(TWO_READERS) -> shared(0)
    :: IN(TWO_WRITERS) -> exclusive(0)
#ifndef LIVENESS
    :: true -> exclusive(1)
#endif
    od
}

active proctype reader()
{
    byte blocker;
    bool ok;
    do
    :: IN(TWO_READERS) -> shared(0)
    :: IN(TWO_WRITERS) && !wants_company -> all()
    od
}

active proctype writer()
{
    byte seen, blocker;
    bool ok, has_word;
    do
    :: true -> exclusive(0)
#ifndef LIVENESS
    :: true -> all()
#endif
    od
}
