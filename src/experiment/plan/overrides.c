#include "experiment/plan/overrides.h"

#include <glib.h>

char *sb_setting_name(const char *setting)
{
    return g_strstrip(g_strndup(setting, strcspn(setting, "=")));
}
