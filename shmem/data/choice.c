#include "shmem/data/choice.h"

enum {
    TRIAL_RUNS = 3, // the first ones find the caches as the other way has left them
    USES_PER_TIMING = 8,
    MOST_DEFENCES = 6, // each makes the time to the next trial longer
    PAYBACK = 48,      // the time between trials, over the time that a trial loses
    HOPELESS = 4, // a trial ends after one run that is this many times slower, or two of half that
    USES_BEFORE_TRIAL = 8,
};

#define LEAST_LOSS 0.25f // of a transfer, that a run of a trial is taken to lose
#define MARGIN 1.03f
#define SETBACK 1.25f // of the best way against another, after which that one is tried at once

static bool is_trial_due(const struct shmwin_choice *choice)
{
    float rival = choice->cost[choice->rival];
    if (choice->uses < USES_BEFORE_TRIAL || rival == 0)
        return choice->uses >= USES_BEFORE_TRIAL;
    float loss = rival / choice->cost[choice->best] - 1;
    float uses = PAYBACK * TRIAL_RUNS * (loss > LEAST_LOSS ? loss : LEAST_LOSS);
    return (float)choice->uses >= uses * (1 + (float)choice->defences / 2);
}

struct shmwin_pick shmwin_choice_pick(struct shmwin_choice *choice, unsigned ways)
{
    while (!choice->trial_runs && ways > 1 &&
           (choice->rival == choice->best || choice->rival >= ways))
        choice->rival = (uint8_t)((choice->rival + 1U) % (ways + 1));
    if (!choice->trial_runs && ways > 1 && is_trial_due(choice))
        choice->trial_runs = TRIAL_RUNS;
    if (choice->trial_runs)
        return (struct shmwin_pick){choice->rival, true};
    uint32_t uses = choice->uses++;
    return (struct shmwin_pick){choice->best, choice->is_slowing || uses < TRIAL_RUNS ||
                                                  uses % USES_PER_TIMING == 0};
}

static void note_trial(struct shmwin_choice *choice, float cost)
{
    float *least = &choice->cost[choice->rival], best = choice->cost[choice->best];
    // One interruption must not put off the next trial for long.
    float most = HOPELESS * (*least > best ? *least : best);
    cost = cost < most ? cost : most;
    if (choice->trial_runs-- == TRIAL_RUNS || cost < *least)
        *least = cost;
    if (choice->trial_runs && !choice->is_cold &&
        *least < HOPELESS * best * (float)choice->trial_runs / (TRIAL_RUNS - 1))
        return;
    if (*least * MARGIN < best) {
        choice->best = choice->rival;
        choice->defences = 0;
    } else if (choice->defences < MOST_DEFENCES) {
        choice->defences++;
    }
    choice->rival++;
    choice->trial_runs = 0;
    choice->uses = USES_BEFORE_TRIAL;
}

// The program may have entered another phase, or the ranks have moved to other cores.
static void look_for_better(struct shmwin_choice *choice)
{
    for (int way = 0; way < SHMWIN_MOST_WAYS; way++)
        if (choice->cost[way] > 0 && choice->cost[way] * SETBACK < choice->cost[choice->best]) {
            choice->rival = (uint8_t)way;
            choice->trial_runs = TRIAL_RUNS;
        }
}

// Interruptions only ever add time, so a cost falls at once and rises slowly.
void shmwin_choice_note(struct shmwin_choice *choice, struct shmwin_pick pick, float cost)
{
    float *known = &choice->cost[pick.way];
    choice->is_slowing = cost > *known * SETBACK;
    if (choice->trial_runs && pick.way == choice->rival) {
        note_trial(choice, cost);
    } else if (*known == 0 || cost < *known) {
        *known = cost;
    } else {
        *known += ((cost < 2 * *known ? cost : 2 * *known) - *known) / 4;
        look_for_better(choice);
    }
}
