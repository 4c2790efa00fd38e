# From all of schemas/, slurped: the C source of `type_fields` and `field_units`. For units, the members of an object field,
# such as the evidence of a finding, count as fields of the record's type.
map([.title, (.properties | del(.type) | keys_unsorted | join(","))]) as $types
| [.[] | .title as $type | .. | .properties? // empty | to_entries[] | [$type, .key, .value["x-unit"]] | select(.[2])]
| "#include \"record/units.h\"",
  "const struct type_fields type_fields[] = {",
  ($types[] | "    {\(map(tojson) | join(", "))},"),
  "};",
  "const size_t type_count = COUNT_OF(type_fields);",
  "const struct field_unit field_units[] = {",
  (unique_by(.[:2])[] | "    {\(map(tojson) | join(", "))},"),
  "};",
  "const size_t field_unit_count = COUNT_OF(field_units);"
