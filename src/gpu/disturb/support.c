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
    "(.param .b32 key)\n{\n"
    "  .reg .b32 %key, %thread, %hash, %start, %a, %b;\n  .reg .pred %p;\n"
    "  ld.param.b32 %key, [key];\n"
    "  mov.u32 %start, %clock; mul.lo.u32 %a, %start, 0x9e3779b1; shr.u32 %a, %a, 16;\n"
    "  ld.const.u32 %b, [" SB_CONTROL_SYMBOL "+12]; and.b32 %a, %a, %b; setp.ne.u32 %p, %a, 0;\n"
    "  @%p bra $done;\n" THREAD_IN_BLOCK "  ld.const.u32 %a, [" SB_CONTROL_SYMBOL "]; shr.u32 %hash, %thread, %a;\n"
    "  mov.u32 %a, %ctaid.x; mad.lo.u32 %hash, %a, 1031, %hash;\n"
    "  mov.u32 %a, %ctaid.y; mad.lo.u32 %hash, %a, 0x27d4eb2f, %hash;\n"
    "  mov.u32 %a, %ctaid.z; mad.lo.u32 %hash, %a, 0x165667b1, %hash;\n"
    "  mad.lo.u32 %hash, %hash, 0x9e3779b1, %key; shr.u32 %a, %hash, 15; xor.b32 %hash, %hash, %a;\n"
    "  mul.lo.u32 %hash, %hash, 0x85ebca77; shr.u32 %a, %hash, 13; xor.b32 %hash, %hash, %a;\n"
    "  mul.lo.u32 %hash, %hash, 0xc2b2ae3d; shr.u32 %a, %hash, 26;\n"
    "  ld.const.u32 %b, [" SB_CONTROL_SYMBOL "+4]; and.b32 %a, %a, %b; setp.ne.u32 %p, %a, 0;\n"
    "  @%p bra $done;\n"
    "  ld.const.u32 %b, [" SB_CONTROL_SYMBOL "+8]; shr.u32 %hash, %hash, 8; and.b32 %hash, %hash, %b;\n"
    "$wait:\n";
static const char pause_end[] = "  mov.u32 %a, %clock; sub.u32 %a, %a, %start; setp.lt.u32 %p, %a, %hash;\n"
                                "  @%p bra $wait;\n"
                                "$done:\n  ret;\n}\n";

static const char shuffle[] =
    ".func (.param .b32 shuffled) __samebits_shuffle(.param .b32 id, .param .b32 count)\n{\n"
    "  .reg .b32 %id, %count, %a;\n  .reg .b64 %wide, %other;\n"
    "  ld.param.b32 %id, [id]; ld.param.b32 %count, [count];\n"
    "  ld.const.u32 %a, [" SB_CONTROL_SYMBOL "+20]; mul.wide.u32 %wide, %id, %a;\n"
    "  ld.const.u32 %a, [" SB_CONTROL_SYMBOL "+24]; cvt.u64.u32 %other, %a; add.u64 %wide, %wide, %other;\n"
    "  cvt.u64.u32 %other, %count; rem.u64 %wide, %wide, %other; cvt.u32.u64 %id, %wide;\n"
    "  st.param.b32 [shuffled], %id;\n"
    "  ret;\n}\n";

static const char poison[] =
    ".func __samebits_poison(.param .b32 address, .param .b32 size)\n{\n"
    "  .reg .b32 %address, %size, %thread, %threads, %word, %a, %b;\n  .reg .pred %p;\n"
    "  ld.param.b32 %address, [address]; ld.param.b32 %size, [size];\n" THREAD_IN_BLOCK
    "  mov.u32 %b, %ntid.y; mul.lo.u32 %threads, %a, %b; mov.u32 %b, %ntid.z; mul.lo.u32 %threads, %threads, %b;\n"
    "  ld.const.u32 %word, [" SB_CONTROL_SYMBOL "+16];\n"
    "$next:\n"
    "  setp.ge.u32 %p, %thread, %size;\n  @%p bra $done;\n"
    "  add.u32 %a, %address, %thread; and.b32 %b, %a, 3; shl.b32 %b, %b, 3; shr.u32 %b, %word, %b;\n"
    "  st.volatile.shared.u8 [%a], %b;\n"
    "  add.u32 %thread, %thread, %threads;\n  bra $next;\n"
    "$done:\n  ret;\n}\n";

void sb_support_append(GString *text, const SbSurvey *survey)
{
    bool can_sleep = g_ascii_strtoull(survey->module->target + strlen("sm_"), NULL, 10) >= 70;
    g_string_append_printf(text, "\n.const .align 4 .b8 " SB_CONTROL_SYMBOL "[%zu];\n", sb_control_size(survey));
    g_string_append_printf(text, ".func __samebits_spin%s%s", pause_start, pause_end);
    g_string_append_printf(text, ".func __samebits_sleep%s%s%s", pause_start, can_sleep ? "  nanosleep.u32 100;\n" : "",
                           pause_end);
    g_string_append(text, shuffle);
    g_string_append(text, poison);
}
