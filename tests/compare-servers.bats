#!/usr/bin/env bats
load helpers

# served NAME OPTION...: simulates a server, and leaves its summaries in NAME.ndjson
served() {
    trace-synth -o "$1" --server --ranks 2 --layers 2 --steps 200 "${@:2}" >/dev/null
    trace-read "$1" | trace-summarize >"$1.ndjson"
}

compared() { trace-compare --against old.ndjson new.ndjson "$@" >got; }
result() { jq -c "select(.type == \"comparison\") | $1" got; }

@test "the same server under another mix is the same, and the mix is told apart" {
    served old --batch 16
    for seed in 2 3 4; do
        served new --seed $seed --prefills 0.4 --batch 64
        compared --fail-above 0
        same "$(result '[.change, .comparable, (.share | fabs < 0.01), .mix_delta > .before / 4]')" '["same",true,true,true]'
        same "$(jq -c 'select(.type == "difference").kind' got)" '"rest"'
        result .notes | grep -q 'The mix of steps differs'
    done
}

@test "a slower decode is found under a lighter mix, and long prefills do not hide it from the gate" {
    served old --prefills 0.6
    served new --seed 2 --prefills 0.4 --batch 8 --scale decode=1.1
    run -3 compared --fail-above 5%
    [[ $output == *'a decode step is'* ]]
    same "$(result '[.change, .share < 0.05, .mix_delta < 0, (.phases | map([.phase, .change]))]')" \
        '["slower",true,true,[["prefill","same"],["decode","slower"]]]'
    same "$(result '.phases[1].share | . > 0.085 and . < 0.11')" true
    compared --fail-above 15%
}

@test "under the same mix, the kernel that grew is named" {
    served old
    served new --scale decode_mlp=1.3
    compared
    same "$(jq -sc '[.[0].change, .[1].name]' got)" '["slower","decode_mlp_gemm_bf16"]'
}

@test "a run of decodes alone is the same server as one that mostly prefills" {
    served old --prefills 0.7
    served new --seed 2 --prefills 0
    compared
    same "$(result '[.change, .comparable, (.phases | map(.change))]')" '["same",true,["unknown","same"]]'
}

@test "runs with no like steps get no verdict, and do not pass the gate" {
    served old --prefills 0
    served new --prefills 1
    run -1 compared --fail-above 0
    [[ $output == *'cannot tell whether'* ]]
    same "$(result '[.change, .comparable]')" '["unknown",false]'
}

@test "a stored digest keeps the batches, and one without them opens but gives no verdict" {
    served old
    served new --seed 2 --prefills 0.3
    compared
    expected=$(result .phases)

    trace-analyze -o out old >/dev/null
    trace-compare --against out new.ndjson >got
    same "$(result .phases)" "$expected"

    gzip -dcf out/ranks/digest | sed 's/\["decode"/["Decode"/' >old.ndjson
    run -1 compared
    [[ $output == *old.ndjson*'must be a phase'* ]]

    gzip -dcf out/ranks/digest | jq -c 'del(.batches)' >old.ndjson
    compared
    same "$(result .change)" '"unknown"'
    result .summary | grep -q 'only this run gives the batches'
}

@test "a few noisy prefills, whose lengths never repeat, make no change" {
    for seed in $(seq 2 4 100); do
        served old --ranks 1 --noise 0.08 --seed "$seed" --steps 300
        served new --ranks 1 --noise 0.08 --seed $((seed + 199)) --steps 30 --prefills 0.3 --batch 64
        compared --fail-above 0
        [ "$(result .change)" != '"faster"' ]
    done
}
