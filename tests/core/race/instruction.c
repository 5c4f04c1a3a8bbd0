// What the checker makes of the instruction that has faulted, on code from the assembler.
#include "osc_sm/tools/check/sampling/instruction.h"
#include "tests/core/support/support.h"

#define EXPECT(kind, text) \
    do { \
        const uint8_t *code; \
        __asm__(".pushsection .rodata; .balign 4; 1: " text "; .popsection; " ADDRESS_OF_1 \
                : "=r"(code)); \
        assert_int_equal(shmwin_instruction_at(code), kind); \
    } while (0)

#ifdef __x86_64__
#define ADDRESS_OF_1 "lea 1b(%%rip), %0"

static void instructions_are_told_apart(void **state)
{
    (void)state;
    EXPECT(SHMWIN_ON_WORD, "mov (%%rax), %%r9");
    EXPECT(SHMWIN_ON_WORD, "movw $1, (%%rax)");
    EXPECT(SHMWIN_ON_WORD, "movzbl (%%r8), %%eax");
    EXPECT(SHMWIN_ON_WORD, "movsd %%xmm9, (%%rax)");
    EXPECT(SHMWIN_ON_WORD, "vmovss (%%rax), %%xmm0");
    EXPECT(SHMWIN_ON_WORD, "movq (%%rax), %%xmm0");
    EXPECT(SHMWIN_ON_WORD, "shlx %%eax, (%%rax), %%eax");
    EXPECT(SHMWIN_ON_DATA, "movups %%xmm0, (%%r8)");
    EXPECT(SHMWIN_ON_DATA, "addsd (%%rax), %%xmm0");
    EXPECT(SHMWIN_ON_DATA, "vmovupd (%%r8), %%ymm0");
    EXPECT(SHMWIN_ON_DATA, "vfmadd231pd (%%rax), %%ymm0, %%ymm1");
    EXPECT(SHMWIN_ON_DATA, "vmovdqu64 %%zmm16, (%%rax)");
    EXPECT(SHMWIN_ON_DATA, "rep stosq");
    EXPECT(SHMWIN_ON_ATOMIC, "lock xadd %%ax, (%%rax)");
    EXPECT(SHMWIN_ON_ATOMIC, "lock cmpxchg %%r9, (%%rax)");
    EXPECT(SHMWIN_ON_ATOMIC, "xchg %%rax, (%%r8)");
}
#else
#define ADDRESS_OF_1 "adrp %0, 1b; add %0, %0, :lo12:1b"

static void instructions_are_told_apart(void **state)
{
    (void)state;
    EXPECT(SHMWIN_ON_WORD, "ldr x0, [x1]");
    EXPECT(SHMWIN_ON_WORD, "str d0, [x1, x2]");
    EXPECT(SHMWIN_ON_DATA, "ldr q0, [x1]");
    EXPECT(SHMWIN_ON_DATA, "stp q0, q1, [x1]");
    EXPECT(SHMWIN_ON_DATA, "ld1 {v0.2d}, [x1]");
    EXPECT(SHMWIN_ON_ATOMIC, "ldar x0, [x1]");
    EXPECT(SHMWIN_ON_ATOMIC, "stxr w2, x0, [x1]");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(instructions_are_told_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
