#include "program_options.h"

#include "console.h"

enum { DEFAULT_ARCH = 90, MOST_DEVICES = 16 };

/* The command's own options are never ours, so it must follow "--". */
char **sb_parse_program_options(SbPool *pool, char **arguments, const GArray *entries, SbUsage usage)
{
    g_autoptr(GPtrArray) ours = g_ptr_array_new();
    char **word = arguments;
    while (*word && strcmp(*word, "--") != 0)
        g_ptr_array_add(ours, *word++);
    g_ptr_array_add(ours, NULL);
    const char *name = arguments[0];
    char **operands = sb_parse_options(pool, (char **)ours->pdata, entries, usage);
    if (operands && !*operands && *word && word[1])
        return word + 1;
    if (operands)
        sb_complain("%s needs a command after --, as in `samebits %s -- %s`", name, name,
                    g_strcmp0(name, "trace") == 0 ? "python train.py" : "./program");
    return NULL;
}

bool sb_parse_contracts(char **names, SbTraceJob *job, GError **error)
{
    for (; names && *names; names++) {
        SbContract contract = 0;
        while (contract < SB_CONTRACT_COUNT && g_ascii_strcasecmp(*names, sb_contract_names[contract]) != 0)
            contract++;
        if (contract < SB_CONTRACT_COUNT)
            job->required[contract] = true;
        else if (g_ascii_strcasecmp(*names, "none") != 0)
            return sb_fail(error, SB_NOWHERE,
                           "--contract is \"%s\"; give bitwise, same-architecture, run-to-run, tolerance or none",
                           *names);
    }
    return true;
}

bool sb_parse_waivers(SbPool *pool, char **texts, SbTraceJob *job, GError **error)
{
    for (; texts && *texts; texts++) {
        g_auto(GStrv) parts = g_strsplit(*texts, ",", 3);
        SbKernelWaiver *waiver = SB_APPEND(pool, job->waivers, job->waiver_count);
        if (g_strv_length(parts) != 3 || !sb_cause_parse(g_strstrip(parts[0]), &waiver->waiver.cause) ||
            !*g_strstrip(parts[2]))
            return sb_fail(error, SB_NOWHERE,
                           "--allow is \"%s\"; give a cause, the kernels and a reason, as in --allow "
                           "'unexplained,DeviceScan,its look-back is free'",
                           *texts);
        waiver->waiver.reason = sb_pool_strdup(pool, parts[2]);
        if (!sb_parse_pattern(pool, "--allow", g_strstrip(parts[1]), &waiver->kernels, error))
            return false;
    }
    return true;
}

bool sb_note_command_files(SbFileUses *uses, char **command, GError **error)
{
    for (char **word = command; *word; word++)
        if (g_file_test(*word, G_FILE_TEST_IS_REGULAR) && !sb_file_uses_read(uses, *word, error))
            return false;
    return true;
}

bool sb_parse_simulated_device(const char *arch_text, const char *count_text, SbDeviceFacts *facts, GError **error)
{
    uint64_t count = 1, arch = DEFAULT_ARCH;
    if (!sb_parse_count("--devices", count_text, MOST_DEVICES, &count, error))
        return false;
    if (count == 0)
        return sb_fail(error, SB_NOWHERE, "--devices must be at least 1");
    if (arch_text) {
        bool is_named =
            g_regex_match_simple("^(sm_?|compute_)?\\d{2,3}[af]?$", arch_text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
        arch = is_named ? g_ascii_strtoull(arch_text + strcspn(arch_text, "0123456789"), NULL, 10) : 0;
    }
    return sb_device_facts(arch, count, facts) ||
           sb_fail(error, SB_NOWHERE, "--arch is \"%s\"; give a GPU from sm_75 to sm_121, such as sm_80 or sm_100",
                   arch_text);
}

bool sb_option_is_given(const GOptionEntry *entry)
{
    return entry->arg == SB_FLAG ? *(gboolean *)entry->arg_data : *(void **)entry->arg_data != NULL;
}
