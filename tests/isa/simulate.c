#include "isa/evaluate.h"
#include "support/launch.h"

uint64_t *evaluate_in_simulator(const Probe *probe, const uint64_t *inputs)
{
    g_autoptr(GString) ptx = g_string_new(PROBE_MODULE_HEADER);
    probe_write_kernel(probe, "probe", ptx);
    uint64_t *outputs = g_new0(uint64_t, (size_t)probe->output_count * probe->cases);
    const LaunchBuffer buffers[] = {
        {"inputs", (void *)inputs, sizeof *inputs * probe->input_count * probe->cases, false},
        {"outputs", outputs, sizeof *outputs * probe->output_count * probe->cases, true},
    };
    g_autoptr(SbPool) pool = sb_pool_new();
    PtxLaunch launch = {ptx->str, probe->cases / PROBE_BLOCK, PROBE_BLOCK, 0, buffers, G_N_ELEMENTS(buffers)};
    SbFindings findings = launch_simulated(pool, &launch);
    for (size_t i = 0; i < findings.count; i++) {
        if (findings.items[i].note || sb_cause_kind(findings.items[i].cause) == SB_KIND_ORDERING)
            continue;
        g_test_message("%s: %s", probe->name, findings.items[i].message);
        g_test_fail();
    }
    return outputs;
}
