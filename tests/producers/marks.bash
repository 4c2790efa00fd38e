# shellcheck shell=bash
random_marks 1 400 | trace-sort | trace-reorder | trace-iter --pass | trace-getnext --pass
marks 0@1 20000@2 20001@3 10000@4 10001@5 1@6 60000@7 60001@8 | trace-reorder | trace-iter --pass | trace-getnext
