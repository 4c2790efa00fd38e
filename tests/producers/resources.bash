# shellcheck shell=bash
trace-read "$FIXTURES"/resources/{kineto.json,rank0_ascend_pt} | trace-efficiency --pass | trace-memory --pass
