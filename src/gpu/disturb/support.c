#include "gpu/disturb/support.h"

#include <assert.h>

#include "gpu/disturb/control.h"

static_assert(offsetof(SbControl, visit_mask) == 12 && offsetof(SbControl, addend) == 24, "the offsets below");

#define THREAD_IN_BLOCK                                                     \
    "  mov.u32 %thread, %tid.z; mov.u32 %a, %ntid.y; mov.u32 %b, %tid.y;\n" \
    "  mad.lo.u32 %thread, %thread, %a, %b;\n"                              \
    "  mov.u32 %a, %ntid.x; mov.u32 %b, %tid.x; mad.lo.u32 %thread, %thread, %a, %b;\n"

/* The wait ends by the clock, whatever other threads do. */
static const char pause_start[] =
    "  .reg .b32 %thread, %hash, %start, %a, %b;\n  .reg .pred %p;\n"
    "  mov.u32 %start, %clock; mul.lo.u32 %a, %start, 0x9e3779b1; shr.u32 %a, %a, 16;\n"
    "  ld.const.u32 %b, [" SB_CONTROL_SYMBOL "+12]; and.b32 %a, %a, %b; setp.ne.u32 %p, %a, 0;\n"
    "  @%p bra $done;\n" THREAD_IN_BLOCK "  ld.const.u32 %a, [" SB_CONTROL_SYMBOL "]; shr.u32 %hash, %thread, %a;\n"
    "  mov.u32 %a, %ctaid.x; mad.lo.u32 %hash, %a, 1031, %hash;\n"
    "  mov.u32 %a, %ctaid.y; mad.lo.u32 %hash, %a, 0x27d4eb2f, %hash;\n"
    "  mov.u32 %a, %ctaid.z; mad.lo.u32 %hash, %a, 0x165667b1, %hash;\n"
    "  mad.lo.u32 %hash, %hash, 0x9e3779b1, %samebits_key; shr.u32 %a, %hash, 15; xor.b32 %hash, %hash, %a;\n"
    "  mul.lo.u32 %hash, %hash, 0x85ebca77; shr.u32 %a, %hash, 13; xor.b32 %hash, %hash, %a;\n"
    "  mul.lo.u32 %hash, %hash, 0xc2b2ae3d; shr.u32 %a, %hash, 26;\n"
    "  ld.const.u32 %b, [" SB_CONTROL_SYMBOL "+4]; and.b32 %a, %a, %b; setp.ne.u32 %p, %a, 0;\n"
    "  @%p bra $done;\n"
    "  ld.const.u32 %b, [" SB_CONTROL_SYMBOL "+8]; shr.u32 %hash, %hash, 8; and.b32 %hash, %hash, %b;\n"
    "$wait:\n";
static const char pause_end[] = "  mov.u32 %a, %clock; sub.u32 %a, %a, %start; setp.lt.u32 %p, %a, %hash;\n"
                                "  @%p bra $wait;\n"
                                "$done:\n";

static const char shuffle[] =
    "  .reg .b32 %a;\n  .reg .b64 %wide, %other;\n"
    "  ld.const.u32 %a, [" SB_CONTROL_SYMBOL "+20]; mul.wide.u32 %wide, %samebits_id, %a;\n"
    "  ld.const.u32 %a, [" SB_CONTROL_SYMBOL "+24]; cvt.u64.u32 %other, %a; add.u64 %wide, %wide, %other;\n"
    "  cvt.u64.u32 %other, %samebits_count; rem.u64 %wide, %wide, %other; cvt.u32.u64 %samebits_id, %wide;\n";

static const char poison[] =
    "  .reg .b32 %thread, %threads, %word, %a, %b;\n  .reg .pred %p;\n" THREAD_IN_BLOCK
    "  mov.u32 %b, %ntid.y; mul.lo.u32 %threads, %a, %b; mov.u32 %b, %ntid.z; mul.lo.u32 %threads, %threads, %b;\n"
    "  ld.const.u32 %word, [" SB_CONTROL_SYMBOL "+16];\n"
    "$next:\n"
    "  setp.ge.u32 %p, %thread, %samebits_size;\n  @%p bra $done;\n"
    "  add.u32 %a, %samebits_address, %thread; and.b32 %b, %a, 3; shl.b32 %b, %b, 3; shr.u32 %b, %word, %b;\n"
    "  st.volatile.shared.u8 [%a], %b;\n"
    "  add.u32 %thread, %thread, %threads;\n  bra $next;\n"
    "$done:\n";

static const struct {
    const char *name, *operands[3], *body;
    bool is_pause, returns_first;
} routines[SB_ROUTINE_COUNT] = {
    [SB_ROUTINE_SPIN] = {"spin", {"key"}, pause_start, .is_pause = true},
    [SB_ROUTINE_SLEEP] = {"sleep", {"key"}, pause_start, .is_pause = true},
    [SB_ROUTINE_SHUFFLE] = {"shuffle", {"id", "count"}, shuffle, .returns_first = true},
    [SB_ROUTINE_POISON] = {"poison", {"address", "size"}, .body = poison},
};

/* Calls compile fastest. But across one ptxas keeps no wgmma in flight, and in a kernel with any it may fail to keep to
 * the registers that setmaxnreg leaves. */
static bool is_inlined(const SbSurvey *survey)
{
    return survey->has_wgmma || survey->moves_registers;
}

/* A block keeps its registers and labels to itself. */
static void append_body(GString *text, const SbSurvey *survey, SbSupportRoutine routine)
{
    bool can_sleep = g_ascii_strtoull(survey->module->target + strlen("sm_"), NULL, 10) >= 70;
    g_string_append_printf(text, "{\n%s%s%s}\n", routines[routine].body,
                           routine == SB_ROUTINE_SLEEP && can_sleep ? "  nanosleep.u32 100;\n" : "",
                           routines[routine].is_pause ? pause_end : "");
}

static void append_function(GString *text, const SbSurvey *survey, SbSupportRoutine routine)
{
    const char *const *operands = routines[routine].operands;
    bool returns = routines[routine].returns_first;
    g_string_append_printf(text, ".func %s__samebits_%s(", returns ? "(.param .b32 result) " : "",
                           routines[routine].name);
    for (size_t i = 0; operands[i]; i++)
        g_string_append_printf(text, "%s.param .b32 %s", i ? ", " : "", operands[i]);
    g_string_append(text, ")\n{\n");
    for (size_t i = 0; operands[i]; i++)
        g_string_append_printf(text, "  .reg .b32 %%samebits_%s; ld.param.b32 %%samebits_%s, [%s];\n", operands[i],
                               operands[i], operands[i]);
    append_body(text, survey, routine);
    if (returns)
        g_string_append_printf(text, "  st.param.b32 [result], %%samebits_%s;\n", operands[0]);
    g_string_append(text, "  ret;\n}\n");
}

void sb_support_append(GString *text, const SbSurvey *survey)
{
    g_string_append_printf(text, "\n.const .align 4 .b8 " SB_CONTROL_SYMBOL "[%zu];\n", sb_control_size(survey));
    for (SbSupportRoutine routine = 0; !is_inlined(survey) && routine < SB_ROUTINE_COUNT; routine++)
        append_function(text, survey, routine);
}

void sb_support_append_use(GString *text, const SbSurvey *survey, SbSupportRoutine routine)
{
    if (is_inlined(survey)) {
        append_body(text, survey, routine);
        return;
    }
    const char *const *operands = routines[routine].operands;
    bool returns = routines[routine].returns_first;
    for (size_t i = 0; operands[i]; i++)
        g_string_append_printf(text, ".param .b32 samebits_%s; st.param.b32 [samebits_%s], %%samebits_%s; ",
                               operands[i], operands[i], operands[i]);
    g_string_append_printf(text, "%s __samebits_%s, (",
                           returns ? ".param .b32 samebits_result; call (samebits_result)," : "call",
                           routines[routine].name);
    for (size_t i = 0; operands[i]; i++)
        g_string_append_printf(text, "%ssamebits_%s", i ? ", " : "", operands[i]);
    g_string_append(text, "); ");
    if (returns)
        g_string_append_printf(text, "ld.param.b32 %%samebits_%s, [samebits_result]; ", operands[0]);
}
