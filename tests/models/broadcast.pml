// shmem/collective/broadcast.h: a root makes three calls of two pieces for two readers, through two
// slots. Whenever it finds no room it may give up, also in the middle of a call.

#define READERS 2
#define CALLS 3
#define PIECES 2
#define SLOTS 2

byte number_in[SLOTS], data[SLOTS];
byte declined;
byte bookmark[READERS];
bool is_declined[CALLS]; // only for the assertions

#define HAS_ROOM (round < bookmark[0] + SLOTS && round < bookmark[1] + SLOTS)

active proctype root()
{
    byte call, piece, round, number;
    for (call : 0 .. CALLS - 1) {
        for (piece : 0 .. PIECES - 1) {
            number++;
            if
            :: HAS_ROOM ->
                data[round % SLOTS] = call * PIECES + piece;
                number_in[round % SLOTS] = number;
                round++
            :: !HAS_ROOM ->
                is_declined[call] = true;
#ifndef DECLINE_UNSAID
                declined = number;
#endif
                break
            fi
        }
    }
}

#define IS_POSTED (number_in[round % SLOTS] == number)

active [READERS] proctype reader()
{
    byte call, piece, round, number;
    bool has_passed, is_posted;
    for (call : 0 .. CALLS - 1) {
        for (piece : 0 .. PIECES - 1) {
            number++;
            do
            ::
#ifdef SLOT_FIRST
                is_posted = IS_POSTED;
                has_passed = declined >= number;
#else
                has_passed = declined >= number;
                is_posted = IS_POSTED;
#endif
                if
                :: is_posted || has_passed -> break
                :: else -> IS_POSTED || declined >= number
                fi
            od;
            if
            :: is_posted ->
                assert(data[round % SLOTS] == call * PIECES + piece);
                round++;
                bookmark[_pid - 1] = round
            :: else -> break
            fi
        }
        assert(is_declined[call] == !is_posted)
    }
}
