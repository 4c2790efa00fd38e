#!/usr/bin/env bats
load ../helpers

# drive PAGE: leaves what drive.js saw in the file seen, and fails on any message in the console
drive() {
    local as_root=()
    ((EUID)) || as_root=(--no-sandbox)
    { cat "$1" && echo '<script>' && cat "$ROOT/tests/browser/drive.js" && echo '</script>'; } >driven.html
    "${CHROMIUM:-chromium}" --headless "${as_root[@]}" --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir="$PWD/profile" --enable-logging=stderr --dump-dom "file://$PWD/driven.html" 2>log |
        sed -n 's/.*<title>SEEN\(.*\)<\/title>.*/\1/p' | /usr/bin/python3 -c 'import sys, urllib.parse as u; print(u.unquote(sys.stdin.read()))' >seen
    same "$(grep CONSOLE log)" ""
}

@test "a faulty job: every part is there, and search, sort, zoom and the way back work" {
    trace-synth -o job --format ascend --tensor 2 --fault slow_dispatch:5 >/dev/null
    trace-analyze -o result job
    drive result/report.html
    same "$(jq -c .sections seen)" '["verdict","time","heat","timeline","waits","links","tiers","follows","kernels","overlap","gap"]'
    same "$(jq -c '[.found, .sorted]' seen)" '[["gemm_tn","gemm_nt"],["gemm_nt","gemm_tn"]]'
    jq -e '.zoomed < .spans / 2 and .restored == .spans and .marked >= 3 and .dimmed > 0 and .dimmed < .spans' seen
    has "$(jq -r .detail seen)" ".py("
}

@test "a ranking alone" {
    rank-analyze -o result "$FIXTURES/log.csv"
    drive result/report.html
    same "$(jq -c .sections seen)" '["tiers","follows"]'
}

@test "hostile names stay text" {
    name=$'</script><script>console.error(1)</script><!--<script>"\'><img src=x onerror=console.error(2)>\n&amp;'
    trace-synth -o job --ranks 4 --fault slow_dispatch:1 >/dev/null
    trace-read job | jq -c --arg name "$name" '(.name, .site, .op, .lane, .path | strings) += $name | del(.[] | nulls)' >"$PWD/records"
    trace-analyze -o result records
    drive result/report.html
    same "$(jq .scripts seen)" 3
    has "$(jq -r '.all[0]' seen)" "$name"
    has "$(jq -r .detail seen)" "$name"
}
