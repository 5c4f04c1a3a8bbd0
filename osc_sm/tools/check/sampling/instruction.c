#include "osc_sm/tools/check/sampling/instruction.h"

#include <stdbool.h>
#include <string.h>

#ifdef __x86_64__

// An opcode of SSE or AVX, with the map that it is in and the prefix that belongs to it.
enum { MAP_0F = 1, MAP_0F38 = 2, NO_PREFIX = 0, PREFIX_66 = 1, PREFIX_F3 = 2, PREFIX_F2 = 3 };

static bool is_on_data(unsigned map, unsigned prefix, unsigned opcode)
{
    if (map == MAP_0F38) // fused multiply and add
        return opcode >= 0x96 && opcode <= 0xbf;
    if (map != MAP_0F)
        return false;
    if (opcode == 0x10 || opcode == 0x11) // the other prefixes make them move one number
        return prefix <= PREFIX_66;
    return opcode == 0x28 || opcode == 0x29 || opcode == 0x2b || // aligned moves
           (opcode >= 0x51 && opcode <= 0x5f) ||                 // floating-point arithmetic
           opcode == 0x6f || opcode == 0x7f || opcode == 0xe7 || // moves of integer vectors
           opcode == 0xd4 || opcode == 0xfe;                     // and their sums
}

static bool is_on_data_after_prefixes(const uint8_t *code, unsigned prefix)
{
    switch (code[0]) {
    case 0xa4: // movs and stos
    case 0xa5:
    case 0xaa:
    case 0xab:
        return true;
    case 0x0f:
        return is_on_data(MAP_0F, prefix, code[1]);
    case 0xc5: // the short form of VEX, its long one, and EVEX
        return is_on_data(MAP_0F, code[1] & 3U, code[2]);
    case 0xc4:
        return is_on_data(code[1] & 31U, code[2] & 3U, code[3]);
    case 0x62:
        return is_on_data(code[1] & 7U, code[2] & 3U, code[4]);
    default:
        return false;
    }
}

enum shmwin_instruction shmwin_instruction_at(const uint8_t *code)
{
    enum { LOCK = 0xf0, EXCHANGE = 0x86, REX = 0x40 };
    static const uint8_t prefixes[] = {0x66, 0xf3, 0xf2, 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x67};
    unsigned prefix = NO_PREFIX;
    for (const uint8_t *found; (found = memchr(prefixes, *code, sizeof prefixes)); code++)
        if (found - prefixes < PREFIX_F2)
            prefix = (unsigned)(found - prefixes) + PREFIX_66;
    code += (*code & 0xf0) == REX;
    if (*code == LOCK || (*code & 0xfe) == EXCHANGE)
        return SHMWIN_ON_ATOMIC;
    return is_on_data_after_prefixes(code, prefix) ? SHMWIN_ON_DATA : SHMWIN_ON_WORD;
}

#else

enum shmwin_instruction shmwin_instruction_at(const uint8_t *code)
{
    uint32_t bits;
    memcpy(&bits, code, sizeof bits);
    bool is_exclusive_or_ordered = (bits & 0x3f000000) == 0x08000000,
         is_atomic_update = (bits & 0x3f200c00) == 0x38200000,
         has_vector_register = (bits & 0x0e000000) == 0x0c000000,
         moves_one_number = (bits & 0x38800000) == 0x38000000,
         is_of_sve = (bits & 0x9e000000) == 0x84000000;
    if (is_exclusive_or_ordered || is_atomic_update)
        return SHMWIN_ON_ATOMIC;
    return (has_vector_register && !moves_one_number) || is_of_sve ? SHMWIN_ON_DATA
                                                                   : SHMWIN_ON_WORD;
}

#endif
