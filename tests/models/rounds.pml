// shmem/collective/round.h: three ranks in a line spread any three short or long messages.
// Rank 1 is the neighbour of both others, and passes on what comes from either.
//
// A mailbox has 2 slots, and a buffer of 3 lines. A short message lies in its slot, and a long one
// takes 2 lines, so every second long one skips the end of the buffer.

#define RANKS 3
#define ROUNDS 3
#define SLOTS 2
#define LINES 3
#define LONG 2

typedef Mailbox {
    byte stamp[SLOTS];
    byte data[SLOTS];
    byte buffer[LINES];
    byte rounds_read;
    byte lines_read
}

Mailbox mailbox[RANKS];
byte root[ROUNDS + 1];
bool is_long[ROUNDS + 1];

#define SLOT (round % SLOTS)
#define START ((end - LONG) % LINES)
#define SOURCE (me == 1 -> root[round] : 1)

#if defined SLOTS_UNCHECKED
#define HAS_ROOM(reader) (end <= mailbox[reader].lines_read + LINES)
#elif defined BUFFER_UNCHECKED
#define HAS_ROOM(reader) (round <= mailbox[reader].rounds_read + SLOTS)
#else
#define HAS_ROOM(reader) \
    (round <= mailbox[reader].rounds_read + SLOTS && end <= mailbox[reader].lines_read + LINES)
#endif

inline await_room()
{
    if
    :: me == 1 -> HAS_ROOM(0)
#ifndef ONE_READER_FORGOTTEN
        ; HAS_ROOM(2)
#endif
    :: else -> HAS_ROOM(1)
    fi
}

inline write_message()
{
    if
    :: is_long[round] -> mailbox[me].buffer[START] = round; mailbox[me].buffer[START + 1] = round
    :: else -> mailbox[me].data[SLOT] = round
    fi
}

inline post()
{
    await_room();
#ifdef STAMP_FIRST
    mailbox[me].stamp[SLOT] = round;
    write_message()
#else
    write_message();
    mailbox[me].stamp[SLOT] = round
#endif
}

inline read_message()
{
    if
    :: is_long[round] ->
        assert(mailbox[SOURCE].buffer[START] == round);
        assert(mailbox[SOURCE].buffer[START + 1] == round)
    :: else -> assert(mailbox[SOURCE].data[SLOT] == round)
    fi
}

inline finish()
{
    mailbox[me].lines_read = end;
    mailbox[me].rounds_read = round
}

proctype rank(byte me)
{
    byte round, end;
    do
    :: round == ROUNDS -> break
    :: else ->
        d_step {
            round++;
            if
            :: is_long[round] -> end = (end % LINES + LONG > LINES -> end - end % LINES + LINES : end) + LONG
            :: else
            fi
        }
        if
        :: me == root[round] ->
            post()
#ifndef ROOT_NEVER_FINISHES
            ; finish()
#endif
        :: else ->
            mailbox[SOURCE].stamp[SLOT] == round;
#ifdef FINISH_FIRST
            finish();
#endif
            read_message();
            if
            :: me == 1 -> post()
            :: else
            fi;
            finish()
        fi
    od
}

init
{
    byte i;
    atomic {
        for (i : 1 .. ROUNDS) {
            if
            :: root[i] = 0
            :: root[i] = 1
            :: root[i] = 2
            fi;
            if
            :: is_long[i] = true
            :: skip
            fi
        }
        run rank(0);
        run rank(1);
        run rank(2)
    }
}
