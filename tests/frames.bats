#!/usr/bin/env bats
# What a summary knows of a rank's Python frames.
load helpers

# call NAME START LENGTH [TID], and the same for an operator: in microseconds
call() {
    span python "$1" $(($2 * 1000)) $(($3 * 1000)) "\"step\":0,\"tid\":${4:-1}"
}

op() {
    span op "$1" $(($2 * 1000)) $(($3 * 1000)) "\"step\":0,\"tid\":${4:-1}"
}

# Leaves the summary of one training step of 200 ms, with the spans of standard input in it.
summarize() {
    {
        span step 'ProfilerStep#0' 0 200000000 '"step":0,"tid":1'
        op aten::empty 0 10
        cat
        call 'torch/autograd/__init__.py(255): backward' 199000 1000
        op aten::mm 199000 1000
    } | trace-summarize >summary
}

# of_frame FUNCTION FIELD
of_frame() {
    pick rank_activity "select(.name | endswith(\": $1\")) | .$2" <summary
}

# work_of NAME...: of a frame that spends its time in these calls, each inside the one before
work_of() {
    local name at=1000
    {
        call 'train.py(1): f' $at 10000
        for name; do
            at=$((at + 10))
            call "$name" $at $((12000 - 2 * at))
        done
    } | summarize
    of_frame f work
}

@test "a frame's work is that of the calls that take most of its time" {
    same "$(work_of 'torch/serialization.py(944): save')" '"files"'
    same "$(work_of '/env/lib/python3.12/site-packages/safetensors/torch.py(9): save_file')" '"files"'
    same "$(work_of '/usr/lib/python3.12/subprocess.py(506): run' '<built-in function sleep>')" '"subprocess"'
    same "$(work_of 'torch/serialization.py(944): save' 'gzip.py(9): write')" '"compression"'
    same "$(work_of 'requests/api.py(9): post')" '"network"'
    same "$(work_of '<built-in function sleep>')" '"sleep"'
    same "$(work_of 'logging/__init__.py(9): info' '<built-in method write of _io.FileIO object at 0x1>')" '"logging"'
    same "$(work_of 'numpy/_core/fromnumeric.py(941): sort')" null
    same "$(work_of 'train.py(9): pause' '<built-in function sleep>')" null
}

@test "a long operator does not hide the Python beside it" {
    { call 'train.py(1): f' 1000 50100 && op aten::mm 1010 50000; } | summarize
    same "$(of_frame f work)" '"operators"'
    { call 'train.py(1): f' 1000 60000 && op aten::mm 1010 50000; } | summarize
    same "$(of_frame f work)" null
}

@test "a hook is what the module calls beside its forward pass" {
    {
        call 'torch/nn/modules/module.py(1794): inner' 1000 300
        call 'model.py(1): forward' 1000 100 && op aten::mm 1001 98
        call 'model.py(9): check' 1100 100 && op aten::median 1101 98
    } | summarize
    same "$(of_frame forward work) $(of_frame check work)" '"operators" "hook"'
}

@test "evaluation is a forward pass that is named so, or has no gradients" {
    {
        call 'train.py(1): validate' 1000 100 && call 'nn.Module: Net_0' 1001 98
        call 'torch/utils/_contextlib.py(9): decorate_context' 1999 102
        call 'train.py(2): score' 2000 100 && call 'nn.Module: Net_0' 2001 98
        call 'train.py(3): retrieval' 3000 100 && call 'nn.Module: Net_0' 3001 98
        call 'train.py(4): train_and_eval' 4000 100 && call 'nn.Module: Net_0' 4001 48
        call 'torch/autograd/__init__.py(255): backward' 4050 48
    } | summarize
    same "$(pick rank_activity 'select(.is_frame) | .work' <summary)" \
        '"evaluation" "evaluation" "operators" "operators"'
}

# gil_waits LENGTH: the built-in call around each of four operators lasts this much longer
gil_waits() {
    for at in 10000 30000 50000 70000; do
        call '<built-in function linear>' $at $((101 + $1))
        op aten::linear $((at + 1)) 100
    done
}

# silent_thread FUNCTION START, as PyTorch shows one that calls no Python function
silent_thread() {
    call 'threading.py(1032): _bootstrap' "$2" $((200000 - $2)) 0
    call "train.py(1): $1" $(($2 + 1)) $((199999 - $2)) 0
}

@test "a thread with no calls holds the GIL only if others wait for that, and no other could" {
    { gil_waits 5100 && silent_thread spin 0; } | summarize
    same "$(of_frame spin background)" 199999000
    { gil_waits 10 && silent_thread heartbeat 0; } | summarize
    same "$(of_frame heartbeat background) $(of_frame heartbeat is_frame)" 'null null'
    { gil_waits 5100 && silent_thread spin 0 && silent_thread heartbeat 5; } | summarize
    same "$(of_frame spin background) $(of_frame heartbeat background)" 'null null'
}

@test "the thread that is seen to run holds the GIL, and not one that sleeps or waits" {
    {
        gil_waits 5100 && silent_thread heartbeat 0
        call 'train.py(2): prefetch' 0 200000 2 && call '<built-in method acquire of _thread.lock>' 10 199980 2
        call 'train.py(3): upload' 0 200000 3 && call 'json/encoder.py(9): encode' 70000 70000 3
    } | summarize
    same "$(pick rank_activity 'select(.background > 0) | [.name, .background]' <summary)" \
        '["train.py(3): upload",200000000]'
    same "$(pick rank_step .python_calls <summary)" 5
}

# backward_pass START NODE: with two buckets, each reduced inside this node of autograd
backward_pass() {
    span annotation DistributedDataParallel.forward $(($1 * 1000)) 1000 '"step":0,"tid":1'
    for at in $(($1 + 100)) $(($1 + 200)); do
        op "autograd::engine::evaluate_function: $2" $at 50 2
        op c10d::allreduce_ $((at + 10)) 10 2
    done
}

# syncs OPTIMIZERS NODE...
syncs() {
    local node i start=1000
    {
        for node in "${@:2}"; do
            backward_pass $((start += 1000)) "$node"
        done
        for ((i = 0; i < $1; i++)); do
            span annotation 'Optimizer.step#SGD.step' $((50000000 + i * 2000)) 1000 '"step":0,"tid":1'
        done
    } | summarize
    pick rank_step .gradient_syncs <summary
}

@test "only passes that reduce gradients count, for each step of an optimizer" {
    local gradient=torch::autograd::AccumulateGrad
    same "$(syncs 1 $gradient $gradient $gradient)" 3
    same "$(syncs 1 ParallelLinearBackward ParallelLinearBackward $gradient)" 1
    same "$(syncs 2 $gradient $gradient)" 1
    same "$(syncs 0 $gradient $gradient)" 0
}

@test "packages and plumbing are not the user's code, but a library's model is" {
    {
        call 'numpy/_core/fromnumeric.py(941): sort' 1000 10
        call 'models/gpt.py(1): forward' 2000 10
        call 'datasets/coco.py(1): load' 3000 10
        call 'transformers/models/vit/modeling_vit.py(1): forward' 4000 10
        call 'transformers/utils/generic.py(1): wrapper' 5000 10
        call 'quant/tensor.py(1): __torch_function__' 6000 10
    } | summarize
    same "$(pick rank_activity 'select(.is_frame) | .name | split("/")[1]' <summary)" \
        '"gpt.py(1): forward" "coco.py(1): load" "models"'
}
