# shellcheck shell=bash

# spans_in_a_row RANKS STREAMS COUNT [PADDING]: so many kernels of many lengths on each stream, with gaps between
# them. With PADDING, each has a name of its own, made longer by so many bytes.
spans_in_a_row() {
    awk -v ranks="$1" -v streams="$2" -v count="$3" -v padding="${4:-0}" 'BEGIN {
        for (pad = ""; length(pad) < padding;) pad = pad "<"
        for (rank = 0; rank < ranks; rank++)
            for (stream = 0; stream < streams; stream++)
                for (i = 0; i < count; i++)
                    printf "{\"type\":\"span\",\"rank\":%d,\"kind\":\"compute\",\"name\":\"k%d%s\",\"ts\":%d,\"dur\":%d,\"step\":1,\"tid\":%d}\n",
                        rank, padding ? i : i % 500, pad, i * 1000, 100 + i * 37 % 800, stream
    }'
}
