#!/usr/bin/env bash
# trace-analyze on real profiles as they were recorded, against BASELINE. They are small, and repeat less than a tiled trace.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

[[ -d $SHARED/data ]] || { echo "real: without the public data in $SHARED/data, nothing is measured" >&2 && exit; }

heading "Real profiles"
for name in ascend/{text-level1,db-level1,pipeline} kineto/dlrm kineto/{a100-nccl,h100-qwen,h100-vit}.json.gz \
    kineto/{mi300-resnet,mi300-timesformer}.json.gz serving/vllm-ten-steps.json.gz; do
    profile=$SHARED/data/$name
    [[ -e $profile ]] || continue

    interleaved ours "$(analysis "$profile")" baseline "$(baseline_analysis "$profile")"
    [[ -n ${BASELINE:-} ]] || lone_row "$name" "${median[ours]}" s
    baseline_row "$name"
done
