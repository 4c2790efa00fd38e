# shellcheck shell=bash
trace-read - <<<'{"traceEvents":[{"ph":"i","name":"[memory]","ts":1,"args":{"Bytes":512,"Addr":4096,"Total Allocated":512}}]}'
