#!/usr/bin/env bats
load helpers

@test "the vector scanners equal their portable twin" { "$BUILD/unit/scan"; }
@test "events that repeat are read as the tokenizer reads them" { "$BUILD/unit/repeats"; }
@test "the search for a text equals that of the C library" { "$BUILD/unit/find"; }
@test "a time filter never denies a moment that a span holds" { "$BUILD/unit/time_filter"; }
@test "numbers are exact" { "$BUILD/unit/number"; }
@test "unions and nesting equal a count of every instant" { "$BUILD/unit/intervals"; }
@test "the ranking methods equal their all-pairs definitions" { "$BUILD/unit/ranking"; }
@test "the verdict tells faults from noise, stalls, turns and warm-up" { "$BUILD/unit/verdict"; }
@test "a spool equals a stable sort, whatever its budget" { "$BUILD/unit/spool"; }
@test "work that threads share keeps its order" { "$BUILD/unit/threads"; }
