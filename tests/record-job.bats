#!/usr/bin/env bats
load helpers
export PYTHONDONTWRITEBYTECODE=1

@test "the example recorder writes each rank's profile and the truth, and keeps what is there" {
    "${PYTHON:-python3}" -c 'import torch' 2>/dev/null || skip "no PyTorch; PYTHON names an interpreter that has it"
    record=("${PYTHON:-python3}" "$ROOT/examples/record_job" -o job --layers 1 --steps 3)

    "${record[@]}" --fault metric --fault-ranks 1 --strength 4
    same "$(jq -c '[.cause, .ranks, .function]' job/truth.json)" '["slow_dispatch",[1],"update_metric"]'
    trace-read job/rank*.json.gz >spans
    same "$(pick span 'select(.kind == "step").rank' <spans)" '0 0 0 1 1 1'
    jq -se 'map(select(.name // "" | endswith("update_metric"))) | group_by(.rank) | map(map(.dur) | min) | .[1] > 10 * .[0]' spans

    fails 2 "not an empty folder" "${record[@]}"
}

@test "the example recorder hangs, and only the stuck rank has no unfinished call" {
    "${PYTHON:-python3}" -c 'import torch' 2>/dev/null || skip "no PyTorch; PYTHON names an interpreter that has it"

    "${PYTHON:-python3}" "$ROOT/examples/record_job" -o job --layers 1 --steps 2 --hang loader --fault-ranks 1
    same "$(jq -c '[.how, .ranks]' job/truth.json)" '["never_called",[1]]'
    "${PYTHON:-python3}" - <<'END'
import pickle
dumps = [pickle.load(open(f"job/trace_rank_{rank}", "rb")) for rank in (0, 1)]
assert [all(entry["retired"] for entry in dump["entries"]) for dump in dumps] == [False, True]
END
}
