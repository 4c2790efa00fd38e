#include "read/points/chunks.h"

/* Takes the chunk with which `rest` starts, if there is a whole one. */
static bool take_chunk(struct str *rest, struct chunk *chunk)
{
    uint32_t size_again;
    size_t framing = sizeof chunk->head + sizeof size_again;
    if (rest->n < framing || !str_starts(*rest, TP_CHUNK_MAGIC))
        return false;

    memcpy(&chunk->head, rest->p, sizeof chunk->head);
    if (chunk->head.size > rest->n - framing)
        return false;

    chunk->body = (struct str){rest->p + sizeof chunk->head, chunk->head.size};
    memcpy(&size_again, chunk->body.p + chunk->body.n, sizeof size_again);
    if (size_again != chunk->head.size)
        return false;

    *rest = str_after(*rest, framing + chunk->body.n);
    return true;
}

bool chunk_next(struct chunk_reader *reader, struct chunk *chunk)
{
    while (reader->rest.n) {
        if (take_chunk(&reader->rest, chunk))
            return true;

        const char *next = str_find(str_after(reader->rest, 1), TP_CHUNK_MAGIC);
        if (!next) {
            reader->cut = true;
            return false;
        }

        reader->rest = str_between(next, reader->rest.p + reader->rest.n);
        reader->damaged++;
    }
    return false;
}

bool chunk_next_name(struct str *body, struct recorded_name *name)
{
    struct tp_name_header header;
    if (body->n < sizeof header)
        return false;

    memcpy(&header, body->p, sizeof header);
    if (header.length > body->n - sizeof header)
        return false;

    *name = (struct recorded_name){header.id, header.kind, {body->p + sizeof header, header.length}};
    *body = str_after(*body, MIN(body->n, tp_name_size(header.length)));
    return true;
}

static uint32_t low_bits(uint32_t word, int count)
{
    return word & ((1U << count) - 1);
}

bool chunk_next_event(struct str *body, struct recorded_event *event)
{
    uint32_t word;
    if (body->n < sizeof word)
        return false;
    memcpy(&word, body->p, sizeof word);

    if (!tp_is_long(word)) {
        event->operation = word >> TP_END_BIT;
        event->name = low_bits(word >> TP_DELTA_BITS, TP_SHORT_NAME_BITS);
        event->values = (struct tp_values){.ticks = event->values.ticks + low_bits(word, TP_DELTA_BITS)};
        *body = str_after(*body, sizeof word);
        return true;
    }

    if (body->n < sizeof word + sizeof event->values)
        return false;

    event->operation = low_bits(word >> TP_NAME_BITS, TP_OPERATION_BITS);
    event->name = low_bits(word, TP_NAME_BITS);
    memcpy(&event->values, body->p + sizeof word, sizeof event->values);
    *body = str_after(*body, sizeof word + sizeof event->values);
    return true;
}
