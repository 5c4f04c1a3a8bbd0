#include "osc_sm/tools/check/check.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/tools/check/entries.h"
#include "osc_sm/tools/check/messages.h"
#include "osc_sm/tools/check/pending.h"
#include "osc_sm/tools/check/plain.h"
#include "osc_sm/tools/journal/journal.h"

#include <dlfcn.h>

static const char connector[] = "shmwin_check_connect",
                  wide_connector[] = "shmwin_check_wide_connect";

static void set_hooks(bool is_on)
{
    pthread_mutex_lock(&shmwin_runtime->mutex);
    shmwin_runtime->check_run = is_on ? shmwin_plain_run : NULL;
    shmwin_runtime->signal = is_on ? shmwin_plain_signal : NULL;
    shmwin_journal->is_instrumented = shmwin_runtime->is_instrumented;
    pthread_mutex_unlock(&shmwin_runtime->mutex);
}

void shmwin_check_start(void)
{
    if (!shmwin_journal || !shmwin_settings[SHMWIN_SETTING_RACES_DIR])
        return;
    if (!shmwin_link_connect(connector, shmwin_check_link(false))) {
        shmwin_say("races are not checked, because libshmwin_check.so " SHMWIN_VERSION
                   " is not loaded");
    } else if (shmwin_pending_start() &&
               shmwin_order_start(dlsym(RTLD_DEFAULT, "shmwin_check_runtime")) &&
               shmwin_messages_start()) {
        shmwin_link_connect(wide_connector, shmwin_check_link(true));
        shmwin_order_join();
        set_hooks(true);
    } else {
        shmwin_check_stop();
    }
}

void shmwin_check_stop(void)
{
    if (shmwin_runtime)
        set_hooks(false);
    shmwin_runtime = NULL;
    shmwin_link_connect(connector, NULL);
    shmwin_link_connect(wide_connector, NULL);
}
