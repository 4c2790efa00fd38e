# shellcheck shell=bash
tar -xzOf "$FIXTURES/release-2/out.tar.gz" kineto/ranks/0.ndjson
