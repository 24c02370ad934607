#include "sim/execute/print.h"

#include <stdio.h>

#include "sim/device/describe.h"
#include "sim/execute/address.h"
#include "sim/execute/call.h"
#include "sim/execute/load_store.h"

enum { LONGEST_STRING = 4096, WIDEST_FIELD = 1024 };

typedef struct {
    SbWarp *warp;
    unsigned lane;
    uint64_t next; /* the generic address of printf's next value */
} Caller;

static uint64_t argument(const Caller *caller, const SbOp *op, size_t index)
{
    SbSlot slot = op->call->params[index];
    uint64_t value = 0;
    if (slot.size > 0)
        memcpy(&value, caller->warp->local.data + sb_argument_offset(caller->warp, op, caller->lane, slot),
               MIN(slot.size, 8));
    return value;
}

/* The caller frees it. */
static char *string_at(const Caller *caller, uint64_t address)
{
    uint64_t available;
    const uint8_t *text = sb_peek(caller->warp, caller->lane, address, &available);
    return text ? g_strndup((const char *)text, MIN(available, LONGEST_STRING)) : g_strdup("(null)");
}

static uint64_t next_value(Caller *caller, unsigned size)
{
    uint64_t value = 0, available, address = sb_align_up(caller->next, size);
    const uint8_t *bytes = sb_peek(caller->warp, caller->lane, address, &available);
    if (bytes)
        memcpy(&value, bytes, MIN(available, size));
    caller->next = address + size;
    return value;
}

/* A width or a precision. */
static void copy_number(Caller *caller, const char **format, GString *specification)
{
    int64_t number;
    if (**format == '*') {
        number = (int32_t)next_value(caller, 4);
        ++*format;
    } else if (g_ascii_isdigit(**format)) {
        number = g_ascii_strtoll(*format, (char **)format, 10);
    } else {
        return;
    }
    g_string_append_printf(specification, "%d", (int)CLAMP(number, -WIDEST_FIELD, WIDEST_FIELD));
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
/* `specification` holds only flags and bounded numbers, so the host's printf gets nothing but a known conversion. */
static void convert(Caller *caller, GString *out, GString *specification, char conversion, int length)
{
    if (strchr("diuoxXp", conversion)) {
        unsigned bits = length > 0 || conversion == 'p' ? 64 : 32 >> MIN(-length, 2);
        uint64_t sign = strchr("di", conversion) ? UINT64_C(1) << (bits - 1) : 0;
        uint64_t value = next_value(caller, bits == 64 ? 8 : 4) & UINT64_MAX >> (64 - bits);
        g_string_append(out, conversion == 'p' ? "0x" : "");
        g_string_append_printf(specification, "ll%c", conversion == 'p' ? 'x' : conversion);
        g_string_append_printf(out, specification->str, (long long)((value ^ sign) - sign));
    } else if (strchr("eEfFgGaA", conversion)) {
        g_string_append_printf(out, g_string_append_c(specification, conversion)->str,
                               sb_element_value(SB_F64, next_value(caller, 8)));
    } else if (conversion == 's' || conversion == 'c') {
        g_autofree char *text =
            conversion == 's' ? string_at(caller, next_value(caller, 8)) : g_strnfill(1, (char)next_value(caller, 4));
        g_string_append_printf(out, g_string_append_c(specification, 's')->str, text);
    } else {
        g_string_append_c(out, conversion);
    }
}
#pragma GCC diagnostic pop

static void print(Caller *caller, GString *out, const char *format)
{
    while (*format && out->len < caller->warp->device->policy.most_printed) {
        if (*format++ != '%') {
            g_string_append_c(out, format[-1]);
            continue;
        }
        size_t flags = strspn(format, "-+ #0");
        g_autoptr(GString) specification = g_string_new_len(format - 1, (ssize_t)flags + 1);
        format += flags;
        copy_number(caller, &format, specification);
        if (*format == '.') {
            g_string_append_c(specification, *format++);
            copy_number(caller, &format, specification);
        }
        int length = 0;
        for (; *format && strchr("hlzjt", *format); format++)
            length += *format == 'h' ? -1 : 1;
        if (*format)
            convert(caller, out, specification, *format++, length);
    }
}

void sb_print(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    GString *out = warp->device->state.printed;
    SB_EACH_LANE (lane, lanes) {
        if (op->call->result_count > 0)
            sb_transfer(&(SbTransfer){.warp = warp,
                                      .op = op,
                                      .lane = lane,
                                      .to = &warp->local,
                                      .to_offset = sb_argument_offset(warp, op, lane, op->call->results[0]),
                                      .size = op->call->results[0].size});
        if (out->len >= warp->device->policy.most_printed)
            continue;
        Caller caller = {warp, lane, 0};
        caller.next = argument(&caller, op, 1);
        g_autofree char *format = string_at(&caller, argument(&caller, op, 0));
        print(&caller, out, format);
        if (out->len >= warp->device->policy.most_printed)
            g_string_append(out, "\n[the rest is cut off]\n");
    }
}

/* __assertfail takes the condition, the file, the line and the function. */
static const char *assertion_lines(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    GString *text = g_string_new(NULL);
    SB_EACH_LANE (lane, lanes) {
        Caller caller = {warp, lane, 0};
        g_autofree char *condition = string_at(&caller, argument(&caller, op, 0));
        g_autofree char *file = string_at(&caller, argument(&caller, op, 1));
        g_autofree char *function = string_at(&caller, argument(&caller, op, 3));
        SbDim block = warp->block->id, thread = sb_dim_at(warp->grid->launch->block, sb_thread_of(warp, lane));
        g_string_append_printf(text, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file,
                               (unsigned)argument(&caller, op, 2), function, block.x, block.y, block.z, thread.x,
                               thread.y, thread.z, condition);
    }
    return sb_pool_own(warp->device->state.pool, g_string_free(text, false), g_free);
}

void sb_fail_assertion(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    warp->device->state.failed_assertion = assertion_lines(warp, op, lanes);
    Caller caller = {warp, sb_first_lane(lanes), 0};
    g_autofree char *condition = string_at(&caller, argument(&caller, op, 0));
    g_autofree char *readable = g_utf8_make_valid(condition, -1);
    const char *thread = sb_thread_text(warp->grid, warp->block->id, sb_thread_of(warp, caller.lane));
    const char *message = sb_pool_printf(warp->device->state.pool, "the assertion `%s` failed in %s", readable, thread);
    sb_fault_at(warp, caller.lane, op, "reached", (SbFinding){.cause = SB_CAUSE_ASSERT, .message = message});
}
