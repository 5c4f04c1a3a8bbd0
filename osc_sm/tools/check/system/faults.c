// The handler of SIGSEGV, by which the checker samples accesses. Once installed it stays in front:
// what the program sets for that signal is kept here, and gets every fault that is not ours.
#include "osc_sm/tools/check/system/copies.h"
#include "osc_sm/tools/check/system/system.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { ROOMY_STACK = 256 * 1024 };

static bool is_checked;
static pid_t installer; // 0 until the handler is installed
static struct sigaction of_program;

DECLARE(int, sigaction, int number, const struct sigaction *action, struct sigaction *old);

#ifdef __x86_64__
static struct shmwin_fault fault_of(const ucontext_t *context)
{
    enum { WRITE = 2 };
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct shmwin_fault){.instruction = (uintptr_t)registers[REG_RIP],
                                 .writes = registers[REG_ERR] & WRITE};
}
#else
// Linux puts the exception's syndrome into one of the records that follow the registers.
static struct shmwin_fault fault_of(const ucontext_t *context)
{
    enum { SYNDROME_RECORD = 0x45535201, WRITE = 1 << 6 };
    struct {
        uint32_t kind, bytes;
        uint64_t syndrome;
    } record;
    const unsigned char *at = context->uc_mcontext.__reserved;
    for (; memcpy(&record, at, sizeof record), record.bytes && record.kind != SYNDROME_RECORD;)
        at += record.bytes;
    return (struct shmwin_fault){.instruction = context->uc_mcontext.pc,
                                 .writes = record.bytes && record.syndrome & WRITE};
}
#endif

static bool is_ours(const siginfo_t *info, const ucontext_t *context)
{
    const struct shmwin_hooks *hooks = shmwin_check_runtime.hooks;
    struct shmwin_fault fault = fault_of(context);
    const stack_t *stack = &context->uc_stack;
    fault.address = (uintptr_t)info->si_addr;
    fault.copy = shmwin_copy_around(fault.address, fault.writes);
    fault.has_small_stack = stack->ss_size < ROOMY_STACK &&
                            (uintptr_t)&fault - (uintptr_t)stack->ss_sp < stack->ss_size;
    return hooks && info->si_code == SEGV_ACCERR && hooks->take_fault(&fault);
}

// Without a handler, the access faults again on return, and a signal that was sent is raised anew.
static void pass_to_program(int number, siginfo_t *info, void *context)
{
    struct sigaction action = of_program;
    bool was_sent = info->si_code <= 0;
    if (action.sa_handler == SIG_IGN && was_sent)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        if (was_sent)
            raise(number);
        return;
    }
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        of_program = (struct sigaction){.sa_handler = SIG_DFL};
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    int error = errno;
    bool is_done = is_ours(info, context);
    errno = error;
    if (!is_done)
        pass_to_program(number, info, context);
}

// A program that handles the overflow of its stack needs the handler on another.
static void install(void)
{
    int flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | (of_program.sa_flags & SA_ONSTACK);
    NEXT(sigaction)
    (SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = flags}, NULL);
}

// UCX and Python's faulthandler give a thread a stack for handlers that is too small for ours.
static void enlarge_signal_stack(void)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || stack.ss_flags != 0 || stack.ss_size >= ROOMY_STACK)
        return;
    stack.ss_size = ROOMY_STACK;
    stack.ss_sp = mmap(NULL, ROOMY_STACK, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack.ss_sp != MAP_FAILED)
        sigaltstack(&stack, NULL);
}

static void catch_faults(void)
{
    enlarge_signal_stack();
    if (installer)
        return;
    NEXT(sigaction)(SIGSEGV, NULL, &of_program);
    install();
    installer = getpid();
}

// Linux kills a thread that faults with the signal blocked, so it never is.
static const sigset_t *without_faults(const sigset_t *set, sigset_t *copy)
{
    if (!set || !is_checked)
        return set;
    *copy = *set;
    sigdelset(copy, SIGSEGV);
    return copy;
}

// The child of a vfork shares our variables, and resets its handlers.
static bool is_kept_here(int number)
{
    return number == SIGSEGV && installer == getpid();
}

int on_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction copy;
    if (action) {
        copy = *action;
        without_faults(&action->sa_mask, &copy.sa_mask);
    }
    if (!is_kept_here(number))
        return NEXT(sigaction)(number, action ? &copy : NULL, old);
    if (old)
        *old = of_program;
    if (action) {
        of_program = copy;
        install();
    }
    return 0;
}

#define SETS_HANDLER(name, flags) \
    INTERPOSE(sighandler_t, name, int number, sighandler_t handler) \
    { \
        struct sigaction old; \
        if (!is_kept_here(number)) \
            return NEXT(name)(number, handler); \
        on_sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)(flags)}, \
                     &old); \
        return old.sa_handler; \
    }
SETS_HANDLER(signal, 0)
SETS_HANDLER(__sysv_signal, SA_RESETHAND) // what signal() is in strict C

#define SETS_MASK(name) \
    INTERPOSE(int, name, int how, const sigset_t *set, sigset_t *old) \
    { \
        sigset_t copy; \
        return NEXT(name)(how, how == SIG_UNBLOCK ? set : without_faults(set, &copy), old); \
    }
SETS_MASK(sigprocmask)
SETS_MASK(pthread_sigmask)

// A handler that interrupts one of these calls runs with the call's mask.
#define WAITS_WITH_MASK(name, arguments, ...) \
    INTERPOSE(int, name, __VA_ARGS__) \
    { \
        sigset_t copy; \
        mask = without_faults(mask, &copy); \
        return NEXT(name) arguments; \
    }
WAITS_WITH_MASK(sigsuspend, (mask), const sigset_t *mask)
WAITS_WITH_MASK(ppoll, (files, count, time, mask), void *files, unsigned long count,
                const void *time, const sigset_t *mask)
WAITS_WITH_MASK(pselect, (count, reads, writes, errors, time, mask), int count, void *reads,
                void *writes, void *errors, const void *time, const sigset_t *mask)
WAITS_WITH_MASK(epoll_pwait, (file, events, count, time, mask), int file, void *events, int count,
                int time, const sigset_t *mask)

__attribute__((constructor)) static void offer_handler(void)
{
    sigset_t faults;
    is_checked = getenv(SHMWIN_CHECK_VARIABLE);
    if (!is_checked)
        return;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    on_sigprocmask(SIG_UNBLOCK, &faults, NULL);
    shmwin_check_runtime.catch_faults = catch_faults;
}
