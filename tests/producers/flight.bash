# shellcheck shell=bash
trace-read "$FIXTURES/flight/protocol2_0"
