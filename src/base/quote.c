#include "base/quote.h"

const char *sb_shell_word(SbPool *pool, const char *word)
{
    bool plain = *word && word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:%")] == '\0';
    return plain ? word : sb_pool_own(pool, g_shell_quote(word), g_free);
}
