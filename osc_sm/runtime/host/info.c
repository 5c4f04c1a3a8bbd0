#include "osc_sm/runtime/host/info.h"

#include <stdio.h>
#include <string.h>

#if OMPI_MAJOR_VERSION >= 5

typedef const char host_text;

bool shmwin_host_info_get(shmwin_info *info, const char *key, char *value)
{
    opal_cstring_t *found;
    int has_key = 0;
    opal_info_get(info, key, &found, &has_key);
    if (has_key) {
        snprintf(value, MPI_MAX_INFO_VAL + 1, "%s", found->string);
        OBJ_RELEASE(found);
    }
    return has_key;
}

// Up to 5.0.3, the host does not store an answer that agrees with the offer.
static const char *what_to_store(opal_info_t *info, const char *key, const char *in_effect,
                                 bool accepted)
{
    if (accepted && in_effect)
        opal_info_set(info, key, in_effect);
    return in_effect;
}

#else

typedef char host_text;

bool shmwin_host_info_get(shmwin_info *info, const char *key, char *value)
{
    int has_key = 0;
    opal_info_get(info, key, MPI_MAX_INFO_VAL, value, &has_key);
    return has_key;
}

// 4.1 reports the value that was offered, whatever we answer. Dropping the key is the only way not
// to report a value that is not in effect.
static const char *what_to_store(opal_info_t *info, const char *key, const char *in_effect,
                                 bool accepted)
{
    (void)info, (void)key;
    return accepted ? in_effect : NULL;
}

#endif

bool shmwin_host_info_is_empty(shmwin_info *info)
{
    return !info || opal_list_is_empty(&info->super);
}

MPI_Info shmwin_host_info_copy(shmwin_info *info)
{
    MPI_Info copy;
    PMPI_Info_create(&copy);
    if (info)
        opal_info_dup(info, &(opal_info_t *){(opal_info_t *)copy});
    return copy;
}

static shmwin_hint_answer *answer_hint;

// Subscribing to a window's keys one by one would double the cost of creating it. So we subscribe
// once, on an object of our own, and all keys of all windows share that list of callbacks.
static opal_infosubscriber_t prototype;
static opal_list_t *callbacks;

static host_text *on_set_info(opal_infosubscriber_t *subscriber, host_text *key, host_text *offered)
{
    if (subscriber == &prototype)
        return offered;
    bool accepted = false;
    const char *in_effect = answer_hint((ompi_win_t *)subscriber, key, offered, &accepted);
    return (host_text *)what_to_store(subscriber->s_info, key, in_effect, accepted);
}

void shmwin_host_start_answering(shmwin_hint_answer *answer)
{
    static char key[] = "shmwin";
    answer_hint = answer;
    OBJ_CONSTRUCT(&prototype, opal_infosubscriber_t);
    prototype.s_info = NULL; // subscribing makes one
    opal_infosubscribe_subscribe(&prototype, key, key, on_set_info);
    opal_hash_table_get_value_ptr(&prototype.s_subscriber_table, key, strlen(key),
                                  (void **)&callbacks);
    OBJ_RELEASE(prototype.s_info);
    prototype.s_info = NULL; // only some versions' destructors release it
}

void shmwin_host_stop_answering(void)
{
    OBJ_DESTRUCT(&prototype);
    callbacks = NULL;
}

void shmwin_host_publish_hint(MPI_Win win, const char *key, const char *value)
{
    if (callbacks && opal_info_set(win->super.s_info, key, value) == OPAL_SUCCESS &&
        opal_hash_table_set_value_ptr(&win->super.s_subscriber_table, key, strlen(key),
                                      callbacks) == OPAL_SUCCESS)
        OBJ_RETAIN(callbacks); // the window releases it once for each key
}
