/* On the wire a message is a count of blobs, then each as its size and its bytes. The last blob is the JSON. */
#include "run/worker/channel.h"

#include <errno.h>
#include <sys/socket.h>

#include "model/shapes.h"

static const SbField prepared_fields[] = {
    SB_SCALAR(SbPrepared, cell),
    SB_SCALAR(SbPrepared, buffer),
    SB_SCALAR(SbPrepared, data),
};
static const SbShape prepared = SB_STRUCT_SHAPE(SbPrepared, prepared_fields);

static const SbField preparation_fields[] = {
    SB_ARRAY(SbPreparation, buffers, buffer_count, prepared),
    SB_VALUE(SbPreparation, faults, sb_shape_findings),
};
static const SbShape preparation = SB_STRUCT_SHAPE(SbPreparation, preparation_fields);

static const SbField kept_fields[] = {
    SB_SCALAR(SbWorstOutput, output),
    SB_VALUE(SbWorstOutput, type, sb_shape_type),
    SB_SCALAR(SbWorstOutput, got),
    SB_SCALAR(SbWorstOutput, want),
};
static const SbShape kept = SB_STRUCT_SHAPE(SbWorstOutput, kept_fields);

static const SbField symptom_fields[] = {
    SB_VALUE(SbSymptom, kind, sb_shape_int),
    SB_SCALAR(SbSymptom, subject),
    SB_SCALAR(SbSymptom, message),
    SB_SCALAR(SbSymptom, evidence),
    SB_ARRAY(SbSymptom, sites, site_count, sb_shape_site),
    SB_SCALAR(SbSymptom, cell),
    SB_SCALAR(SbSymptom, output),
    SB_SCALAR(SbSymptom, code_known),
    SB_SCALAR(SbSymptom, sees_order),
};
static const SbShape symptom = SB_STRUCT_SHAPE(SbSymptom, symptom_fields);

static const SbField variant_fields[] = {
    {.name = "stored", .shape = &sb_shape_variant, .kind = SB_FIELD_INLINE},
    SB_ARRAY(SbVariantResult, kept, kept_count, kept),
    SB_ARRAY(SbVariantResult, symptoms, symptom_count, symptom),
};
static const SbShape variant = SB_STRUCT_SHAPE(SbVariantResult, variant_fields);

static const SbField message_fields[] = {
    SB_SCALAR(SbMessage, kind),
    SB_SCALAR(SbMessage, error),
    SB_SCALAR(SbMessage, absent),
    SB_SCALAR(SbMessage, device_count),
    SB_SCALAR(SbMessage, lost),
    SB_SCALAR(SbMessage, phase),
    SB_SCALAR(SbMessage, cell),
    SB_SCALAR(SbMessage, runs),
    SB_POINTER(SbMessage, device, sb_shape_device),
    SB_POINTER(SbMessage, job, sb_shape_job),
    SB_POINTER(SbMessage, preparation, preparation),
    SB_POINTER(SbMessage, variant, variant),
};
static const SbShape message_shape = SB_STRUCT_SHAPE(SbMessage, message_fields);

static bool transfer(int socket, void *data, size_t size, bool sending)
{
    for (char *next = data; size > 0;) {
        ssize_t moved = sending ? send(socket, next, size, MSG_NOSIGNAL) : recv(socket, next, size, MSG_WAITALL);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return false;
        next += moved;
        size -= moved;
    }
    return true;
}

bool sb_channel_send(int socket, const SbMessage *message)
{
    g_autoptr(GPtrArray) blobs = g_ptr_array_new();
    json_t *json = sb_shape_write(&message_shape, message, &(SbCodec){.blobs = blobs});
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    g_autoptr(GBytes) last = g_bytes_new_with_free_func(text, strlen(text), free, text);
    g_ptr_array_add(blobs, last);

    bool sent = transfer(socket, &blobs->len, sizeof blobs->len, true);
    for (unsigned i = 0; sent && i < blobs->len; i++) {
        size_t size;
        const void *data = g_bytes_get_data(blobs->pdata[i], &size);
        sent = transfer(socket, &size, sizeof size, true) && transfer(socket, (void *)data, size, true);
    }
    return sent;
}

static GBytes *receive_blob(int socket)
{
    size_t size;
    if (!transfer(socket, &size, sizeof size, false))
        return NULL;
    /* PTX must be followed by a NUL. */
    g_autofree char *data = g_try_malloc(size + 1);
    if (!data || !transfer(socket, data, size, false))
        return NULL;
    data[size] = '\0';
    return g_bytes_new_take(g_steal_pointer(&data), size);
}

bool sb_channel_receive(int socket, SbPool *pool, SbMessage *message)
{
    g_autoptr(GPtrArray) blobs = g_ptr_array_new();
    unsigned count;
    if (!transfer(socket, &count, sizeof count, false) || count == 0)
        return false;
    for (unsigned i = 0; i + 1 < count; i++) {
        g_ptr_array_add(blobs, sb_pool_own_bytes(pool, receive_blob(socket)));
        if (!blobs->pdata[i])
            return false;
    }
    g_autoptr(GBytes) text = receive_blob(socket);
    json_t *json = text ? json_loads(g_bytes_get_data(text, NULL), 0, NULL) : NULL;
    *message = (SbMessage){0};
    bool read = sb_shape_read(&message_shape, json, message, &(SbCodec){pool, blobs}, NULL);
    json_decref(json);
    return read;
}
