#!/usr/bin/env bash
# How often the verdict is right on real PyTorch jobs on the CPU, and how far its promised step is from a run with the fix.
# TORCH_PYTHON names a Python with PyTorch, which records the jobs of jobs/catalog.py that are not there yet. That takes
# some minutes and two idle cores. JOBS names their folder: one folder a job, with rankN.json.gz and truth.json.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

jobs=${JOBS:-$work/jobs} programs=$(dirname "$0")/jobs

# score FOLDER: prints one record. A job of which there is no verdict ends the benchmark.
score() {
    rm -rf "$out"
    trace-analyze -o "$out" "$1"/rank*.json.gz >/dev/null
    cat "$out/findings.ndjson" "$out/job.ndjson" |
        jq -sc --arg name "${1##*/}" --slurpfile truth "$1/truth.json" -f "$programs/score.jq"
}

[[ -z ${TORCH_PYTHON:-} ]] || "$TORCH_PYTHON" -B "$programs/record.py" "$jobs" >&2

shopt -s nullglob
truths=("$jobs"/*/truth.json)
if ((${#truths[@]} == 0)); then
    echo "jobs: $jobs has no recorded job; set TORCH_PYTHON to a Python with PyTorch to record them" >&2
    exit 0
fi

for truth in "${truths[@]}"; do
    score "${truth%/*}"
done >"$work/jobs.ndjson"

jq -rs '
    def percent: if . == null then "n/a" else "\(100 * . | round)%" end;
    def median: sort | if length == 0 then null else (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 end;

    map(select(.faulty)) as $faulty | map(select(.faulty | not)) as $healthy | ($faulty | map(.error)) as $errors
    | "\nThe verdict on recorded jobs\n| What | Result |\n|---|---|",
      "| Faults right (rank, cause and function) | \($faulty | map(select(.right)) | length) of \($faulty | length) |",
      "| Healthy jobs blamed | \($healthy | map(select(.right | not)) | length) of \($healthy | length) |",
      "| Error of the promised step, median | \($errors | median | percent) |",
      "| Error of the promised step, worst | \($errors | max | percent) |",
      (.[] | select(.right | not) | "wrong: \(.name): got \(.found | tojson)")
' "$work/jobs.ndjson"
