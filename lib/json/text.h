/* Between plain text and JSON text. What these write is always valid JSON and valid UTF-8. */
#ifndef JSON_TEXT_H
#define JSON_TEXT_H

#include "base/buf.h"
#include "json/token.h"

/* Any bytes as the inside of a string. Those that are not UTF-8 become U+FFFD. */
void json_escape(struct buf *out, struct str text);
void json_quote(struct buf *out, struct str text);
/* The inside of a valid string, as plain text. */
void json_unescape(struct buf *out, struct str escaped);
/* The inside of a tokenized string, with its flaws repaired. */
void json_repair(struct buf *out, const struct json_value *string);
/* A tokenized value on one line, with its flaws repaired. */
void json_compact(struct buf *out, const struct json_value *value);

/* A string as plain text, null as nothing, anything else as compact JSON. It may stand in `scratch`. */
struct str json_plain(const struct json_value *value, struct buf *scratch);

#endif
