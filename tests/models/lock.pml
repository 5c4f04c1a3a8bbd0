// shmem/sync/lock.[ch]: three ranks, two locks and the gate.
//
// Reservations and the streak are advice, so they are free choices here: whether to give way, to miss the
// fast path, to restore the bias. A wait blocks while its cause lasts, which makes a deadlock show.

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
    atomic { readers[lock]++; assert(writers[0] == 0 && (lock == 0 || writers[1] == 0)) }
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
        if
        :: atomic { !(word[lock] & WRITER); word[lock] = word[lock] + READER }
        :: atomic { !(word[lock] & WRITER); word[lock] = (word[lock] + READER) & ~IDLE }
        fi;
        read(lock);
        word[lock] = word[lock] - READER
    fi
}

inline take_word(lock)
{
    do
    :: word[lock] >= READER ->
        word[lock] = word[lock] | REVOKED;
        word[lock] < READER
    :: atomic { word[lock] < WRITER; word[lock] = word[lock] | REVOKED | WRITER }
        break
    od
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

inline exclusive(lock)
{
    do
    :: take_word(lock);
        if
        :: word[lock] == (IDLE | WRITER) && word[GATE] == IDLE -> break
        :: true
        fi;
        drain(lock);
        if
        :: !blocker -> drain(GATE)
        :: else
        fi;
        if
        :: !blocker -> break
        :: true -> // also when it gives way to a reservation
#ifdef WAIT_WITH_WRITER_BIT
            atomic { !blocker || !HAS_READERS(blocker - 1); blocker = 0 }
            word[lock] = word[lock] - WRITER
#else
            word[lock] = word[lock] - WRITER;
            atomic { !blocker || !HAS_READERS(blocker - 1); blocker = 0 }
#endif
        fi
    od;
    atomic { writers[lock]++; assert(writers[lock] + readers[lock] + readers[GATE] == 1) }
    writers[lock]--;
    word[lock] = word[lock] - WRITER
}

inline all()
{
    try_biased(GATE);
    do
    :: ok -> break
    :: else ->
        !(word[0] & WRITER);
        !(word[1] & WRITER);
#ifndef UNCOUNTED_SCAN
        word[GATE] = word[GATE] + READER;
#endif
        ok = !(word[0] & WRITER);
        if
        :: ok && !(word[1] & WRITER) -> mark(GATE); word[GATE] = word[GATE] & ~IDLE
        :: else -> ok = false
        fi;
#ifndef UNCOUNTED_SCAN
        word[GATE] = word[GATE] - READER
#endif
    od;
    ok = false;
    read(GATE);
    unmark(GATE)
}

active proctype reader_or_writer()
{
    byte seen, blocker;
    bool ok;
    do
    :: true -> shared(0)
    :: true -> exclusive(1)
    od
}

active proctype reader()
{
    bool ok;
    do
    :: true -> shared(0)
    :: !wants_company -> all()
    od
}

active proctype writer()
{
    byte seen, blocker;
    bool ok;
    do
    :: true -> exclusive(0)
    :: true -> all()
    od
}
