#include "osc_sm/tools/check/check.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/tools/check/accesses/pending.h"
#include "osc_sm/tools/check/calls/deadlock.h"
#include "osc_sm/tools/check/calls/entries.h"
#include "osc_sm/tools/check/hooks.h"
#include "osc_sm/tools/check/order/messages.h"
#include "osc_sm/tools/check/rma/racing.h"
#include "osc_sm/tools/check/sampling/sampling.h"
#include "osc_sm/tools/journal/journal.h"
#include "osc_sm/windows/window/refusal.h"

#include <dlfcn.h>

static const char connector[] = "shmwin_check_connect",
                  wide_connector[] = "shmwin_check_wide_connect";

static bool start_parts(void)
{
    return shmwin_pending_start() &&
           shmwin_order_start(dlsym(RTLD_DEFAULT, "shmwin_check_runtime")) &&
           shmwin_messages_start() && shmwin_doubt_start() && shmwin_sampling_start() &&
           shmwin_deadlock_start();
}

void shmwin_check_start(void)
{
    if (!shmwin_journal || !shmwin_settings[SHMWIN_SETTING_RACES_DIR])
        return;
    if (!shmwin_link_connect(connector, shmwin_check_link(false))) {
        shmwin_say("races are not checked, because libshmwin_check.so " SHMWIN_VERSION
                   " is not loaded");
    } else if (start_parts()) {
        shmwin_link_connect(wide_connector, shmwin_check_link(true));
        shmwin_order_join();
        shmwin_rule_listener = shmwin_racing_note_broken_rule;
        shmwin_journal->is_instrumented = shmwin_runtime->is_instrumented;
        shmwin_runtime->hooks = &shmwin_check_hooks;
    } else {
        shmwin_check_stop();
    }
}

void shmwin_check_stop(void)
{
    if (shmwin_runtime && shmwin_runtime->hooks) {
        shmwin_deadlock_stop();
        shmwin_runtime->lock();
        shmwin_sampling_stop();
        shmwin_journal->is_instrumented = shmwin_runtime->is_instrumented; // a module may have come
        shmwin_runtime->hooks = NULL;
        shmwin_runtime->unlock();
    }
    shmwin_link_connect(connector, NULL);
    shmwin_link_connect(wide_connector, NULL);
}
