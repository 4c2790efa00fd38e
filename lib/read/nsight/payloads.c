#include "read/nsight/payloads.h"

#include "read/database.h"

/* A binary payload follows a header of four little-endian words: domain, schema, size, and size with header.
 */
enum { DOMAIN_AT = 0, SCHEMA_AT = 8, ID_WIDTH = 4, HEADER_SIZE = 32 };

/* The names are those of NCCL's nvtx_payload_schemas.h. */
static const struct {
    const char *name;
    size_t index, width;
} fields[] = {
    {"NCCL communicator ID", offsetof(struct payload, communicator), 8},
    {"Message size [bytes]", offsetof(struct payload, size), 8},
    {"Bytes", offsetof(struct payload, size), 8}, /* of a broadcast, a send or a receive, up to NCCL 2.24 */
    {"Key", offsetof(struct payload, key), 4},
    {"Peer rank", offsetof(struct payload, peer), 4},
    {"Rank", offsetof(struct payload, rank), 4},
    {"No. of ranks", offsetof(struct payload, rank_count), 4},
};

static void set_field(struct payload *payload, size_t field, uint64_t value)
{
    /* The narrow fields are signed. */
    if (fields[field].width == sizeof(int32_t))
        value = (uint64_t)(int64_t)(int32_t)value;
    memcpy((char *)payload + fields[field].index, &value, sizeof value);
}

static bool has_field(const payload_schema *schema, size_t field)
{
    vec_each (entry, schema)
        if (entry->field == field)
            return true;
    return false;
}

int payload_schemas_load(struct payload_schemas *s, const struct profile *p)
{
    enum { DOMAIN, SCHEMA, NAME, OFFSET };
    struct rows rows;

    rows_open(&rows, p->db, p->path, "NVTX_PAYLOAD_SCHEMA_ENTRIES", "?domainId,?schemaId,?name,?offset");
    while (rows_next(&rows)) {
        payload_schema *schema = map_at(&s->schemas, KEY(rows_int(&rows, DOMAIN), rows_int(&rows, SCHEMA)));
        uint64_t offset = (uint64_t)MAX(rows_int(&rows, OFFSET), 0); /* the first entry's is null */

        /* Each process registers the same schemas again. */
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            if (str_is(rows_text(&rows, NAME), fields[i].name) && !has_field(schema, i))
                vec_push(schema, (struct payload_entry){i, offset});
    }
    return rows.status;
}

void payload_schemas_free(struct payload_schemas *s)
{
    vec_each (schema, &s->schemas)
        vec_free(schema);
    map_free(&s->schemas);
    buf_free(&s->scratch);
}

void payload_from_json(struct payload_schemas *s, struct str text, struct payload *payload)
{
    struct json_value object = database_json(text, &s->scratch);

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        uint64_t value;
        if (parse_unsigned(json_member(&object, fields[i].name).text, &value))
            set_field(payload, i, value);
    }
}

static uint64_t word_at(struct str bytes, uint64_t offset, size_t width)
{
    uint64_t value = 0;
    for (size_t i = width; i--;)
        value = value << 8 | (unsigned char)bytes.p[offset + i];
    return value;
}

void payload_from_bytes(const struct payload_schemas *s, struct str bytes, struct payload *payload)
{
    if (bytes.n < HEADER_SIZE)
        return;

    int64_t domain = (int64_t)word_at(bytes, DOMAIN_AT, ID_WIDTH);
    int64_t id = (int64_t)word_at(bytes, SCHEMA_AT, ID_WIDTH);
    const payload_schema *schema = map_find(&s->schemas, KEY(domain, id));
    if (!schema)
        return;

    struct str body = str_after(bytes, HEADER_SIZE);
    vec_each (entry, schema)
        if (entry->offset + fields[entry->field].width <= body.n)
            set_field(payload, entry->field, word_at(body, entry->offset, fields[entry->field].width));
}
