#include "fuzz/mutate.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdbool.h>

#include "model/log.h"

static size_t below(GRand *random, size_t bound)
{
    return bound ? g_rand_int(random) % bound : 0;
}

/* Small, or next to a power of two. */
static uint64_t edge_number(GRand *random)
{
    static const int powers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 16, 20, 24, 31, 32, 40, 62, 63, 64};
    int power = powers[below(random, G_N_ELEMENTS(powers))];
    return (power < 64 ? UINT64_C(1) << power : 0) + below(random, 3) - 1;
}

void mutate_bytes(GString *input, GRand *random)
{
    size_t width = (size_t)1 << below(random, 4), at = below(random, input->len / width) * width;
    uint64_t value = g_rand_boolean(random) ? edge_number(random) : g_rand_int(random);
    if (input->len < width || below(random, 20) == 0)
        g_string_truncate(input, at);
    else
        memcpy(input->str + at, &value, width);
}

typedef struct {
    size_t start, length;
} Span;

static bool in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '%' || c == '$';
}

static bool in_line(char c)
{
    return c != '\n';
}

/* The first stretch of such characters that reaches a random place or follows it. */
static Span pick_span(const GString *text, GRand *random, bool (*belongs)(char))
{
    size_t start = below(random, text->len);
    while (start < text->len && !belongs(text->str[start]))
        start++;
    size_t end = start;
    while (start > 0 && belongs(text->str[start - 1]))
        start--;
    while (end < text->len && belongs(text->str[end]))
        end++;
    return (Span){start, end - start};
}

static Span pick_characters(const GString *text, GRand *random)
{
    size_t start = below(random, text->len);
    return (Span){start, below(random, MIN(text->len - start, 12))};
}

static void replace(GString *text, Span span, const char *by, size_t length)
{
    g_autoptr(GString) copy = g_string_new_len(by, (ssize_t)length);
    g_string_erase(text, (ssize_t)span.start, (ssize_t)span.length);
    g_string_insert_len(text, (ssize_t)span.start, copy->str, (ssize_t)length);
}

/* A register for a register and a type for a type gets further than any word for any other. */
static Span pick_word_like(const GString *text, GRand *random, Span word)
{
    Span other = pick_span(text, random, in_word);
    for (int tries = (int)below(random, 40); tries > 0 && text->str[other.start] != text->str[word.start]; tries--)
        other = pick_span(text, random, in_word);
    return other;
}

void mutate_words(GString *input, GRand *random)
{
    size_t choice = below(random, 8);
    if (choice == 0) {
        Span from = pick_characters(input, random);
        replace(input, pick_characters(input, random), input->str + from.start, from.length);
    } else if (choice <= 2) {
        Span from = pick_span(input, random, in_line);
        replace(input, pick_span(input, random, in_line), input->str + from.start, choice == 1 ? from.length : 0);
    } else if (choice <= 4) {
        g_autofree char *number = g_strdup_printf("%" PRIu64, edge_number(random));
        Span word = pick_span(input, random, in_word);
        for (int tries = choice == 3 ? 40 : 0; tries > 0 && !g_ascii_isdigit(input->str[word.start]); tries--)
            word = pick_span(input, random, in_word);
        replace(input, word, number, strlen(number));
    } else {
        Span word = pick_span(input, random, in_word), from = pick_word_like(input, random, word);
        replace(input, word, input->str + from.start, from.length);
    }
}

static Span pick_frame(const GString *log, GRand *random)
{
    Span chosen = {0};
    SbFrame frame;
    for (size_t at = sizeof(SbLogHeader), seen = 0; at + sizeof frame <= log->len; at += frame.size) {
        memcpy(&frame, log->str + at, sizeof frame);
        if (frame.size == 0 || frame.size > log->len - at)
            break;
        if (below(random, ++seen) == 0)
            chosen = (Span){at, frame.size};
    }
    return chosen;
}

/* A large frame is mostly histograms, so its fields are chosen from its start. */
void mutate_frames(GString *input, GRand *random)
{
    enum { FIELDS_SIZE = 512 };
    Span span = pick_frame(input, random);
    size_t choice = below(random, 8);
    if (choice < 2) {
        replace(input, (Span){pick_frame(input, random).start, 0}, input->str + span.start, span.length);
    } else if (choice == 2) {
        replace(input, span, "", 0);
    } else {
        span.length = choice == 3 ? span.length : MIN(span.length, FIELDS_SIZE);
        g_autoptr(GString) part = g_string_new_len(input->str + span.start, (ssize_t)span.length);
        mutate_bytes(part, random);
        replace(input, span, part->str, part->len);
    }
}

/* A value in an object, under `key`, or in an array, at `index`. */
typedef struct {
    json_t *parent, *value;
    const char *key;
    size_t index;
} Place;

static void list_places(json_t *parent, GArray *places)
{
    Place place = {.parent = parent};
    json_array_foreach (parent, place.index, place.value) {
        g_array_append_val(places, place);
        list_places(place.value, places);
    }
    json_object_foreach (parent, place.key, place.value) {
        g_array_append_val(places, place);
        list_places(place.value, places);
    }
}

static Place pick_place(const GArray *places, GRand *random)
{
    return g_array_index(places, Place, below(random, places->len));
}

static json_t *replacement(const GArray *places, Place place, GRand *random)
{
    static const char *const texts[] = {"", "nan", "inf", "-inf", "18446744073709551615", "<&\"\x1b\n|`%s"};
    size_t choice = below(random, 8);
    if (choice == 0)
        return json_null();
    if (choice == 1)
        return json_string(texts[below(random, G_N_ELEMENTS(texts))]);
    if (json_is_boolean(place.value))
        return json_boolean(json_is_false(place.value));
    if (json_is_number(place.value))
        return json_integer((json_int_t)edge_number(random));
    Place other = pick_place(places, random);
    for (int tries = 1000; tries > 0 && g_strcmp0(other.key, place.key) != 0; tries--)
        other = pick_place(places, random);
    return json_deep_copy(other.value);
}

void mutate_json(GString *input, GRand *random)
{
    json_t *root = json_loadb(input->str, input->len, 0, NULL);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(Place));
    list_places(root, places);
    if (places->len > 0) {
        Place place = pick_place(places, random);
        if (place.key)
            json_object_set_new(place.parent, place.key, replacement(places, place, random));
        else if (g_rand_boolean(random))
            json_array_remove(place.parent, place.index);
        else
            json_array_insert_new(place.parent, place.index, replacement(places, place, random));
        char *text = json_dumps(root, JSON_COMPACT);
        g_string_assign(input, text);
        free(text);
    }
    json_decref(root);
}
