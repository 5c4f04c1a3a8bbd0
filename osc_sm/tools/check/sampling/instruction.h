// What the instruction that has faulted says about the memory that it touches.
#pragma once

#include <stdint.h>

enum shmwin_instruction {
    SHMWIN_ON_WORD, // compilers use these for data and for flags alike
    SHMWIN_ON_DATA, // vectors, strings and floating-point arithmetic
    SHMWIN_ON_ATOMIC,
    SHMWIN_ON_SURROUNDINGS, // as in strlen, which loads whole vectors around the bytes it needs
};

enum shmwin_instruction shmwin_instruction_at(const uint8_t *code);
