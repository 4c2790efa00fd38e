# shellcheck shell=bash
trace-read --list "$FIXTURES/ascend.json"
