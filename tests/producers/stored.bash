# shellcheck shell=bash
tar -xzOf "$FIXTURES/release-2/out.tar.gz" kineto/ranks/0.ndjson

# Only a summary with many bulky records has a file for them.
trace-synth -o long --ranks 2 --steps 30 --layers 4 >&2
trace-analyze -o long.out long >&2
tail -n 1 long.out/ranks/0.ndjson
