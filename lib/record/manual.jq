# From all of schemas/, slurped: the section RECORD TYPES of tracepipe(5), in mdoc.

# Text as mdoc wants it: a line for each sentence, and nothing that could be taken for a macro or an escape.
def prose:
    gsub("\\\\"; "\\e") | gsub("(?<stop>[.?]) +(?=[A-Za-z])"; "\(.stop)\n") | split("\n")[] | "\\&" + .;

def choices:
    (.enum // empty) | map(values | tostring) | "One of \(join(", ")).";

def field:
    ".It Sy \\&\(.key)" + (.value["x-unit"] | if . then " Pq \\&\(.)" else "" end),
    (.value | (.description // empty), choices | prose);

sort_by(.title)[]
| ".Ss \\&\(.title)",
  (.description | prose),
  ".Bl -tag -width 18n -compact",
  (.properties | del(.type) | to_entries[] | field),
  ".El"
