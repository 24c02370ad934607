#include "program/monitor/tell.h"

#include <stdlib.h>

/* Of the last message, if that was sb_tell_unchecked's. Another there would change nothing. */
static SbHandle unchecked_stream;

SbDeviceReply sb_tell_for_reply(SbDeviceRequest request, const void *payload, size_t size)
{
    request.payload_size = size;
    SbExchange exchange = {request, .payload = payload};
    sb_standin_ask(&exchange);
    free(exchange.answer);
    unchecked_stream = 0;
    return exchange.reply;
}

uint64_t sb_tell(SbDeviceRequest request, const void *payload, size_t size)
{
    return sb_tell_for_reply(request, payload, size).value;
}

void sb_tell_seen(SbHandle kernel, SbHandle stack, SbObservation observation, const char *text)
{
    SbOutgoing payload = {0};
    sb_outgoing_add(&payload, &observation, sizeof observation);
    sb_outgoing_add_text(&payload, text);
    sb_tell((SbDeviceRequest){SB_ASK_OBSERVE, kernel, .stack = stack}, payload.items, payload.count);
    free(payload.items);
}

SbHandle sb_new_handle(void)
{
    static SbHandle last;
    return ++last;
}

void sb_tell_unchecked(SbHandle stream)
{
    if (stream != unchecked_stream)
        sb_tell((SbDeviceRequest){SB_ASK_UNCHECKED, .stream = stream}, NULL, 0);
    unchecked_stream = stream;
}

void *sb_outgoing_add(SbOutgoing *payload, const void *bytes, size_t size)
{
    if (payload->count + size >= payload->capacity) {
        payload->capacity = SB_MAX(2 * payload->capacity, payload->count + size + 1);
        payload->items = sb_or_abort(realloc(payload->items, payload->capacity));
    }
    char *added = payload->items + payload->count;
    payload->count += size;
    return bytes ? memcpy(added, bytes, size) : added;
}

void sb_outgoing_add_text(SbOutgoing *payload, const char *text)
{
    sb_outgoing_add(payload, text ? text : "", text ? strlen(text) + 1 : 1);
}
