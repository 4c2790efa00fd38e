# The checks beyond `make test`: linters, sanitizers, fuzzers and benchmarks. They need `make deps-dev`.
FUZZ_SECONDS ?= 60
# How far clang-tidy's analyzer follows the paths of one function. Its own limit, 225000, takes ten times as long.
TIDY_NODES ?= 15000
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

C_FILES := $(shell find $(wildcard cmd lib tests examples include) -name '*.[ch]' -o -name '*.cc')
SHELL_FILES = $(wildcard pipelines/*.sh tests/*.bats tests/*/*.bats tests/bench/*.sh */*.bash tests/*/*.bash tests/fixtures/*/*.bash) \
	tests/install-packages tests/layers tests/fields tests/words tests/arm64 tests/slurm/cluster packaging/make-deb .ci/run
TIDIED := $(patsubst %.c,$(BUILD)/tidy/%.log,$(filter %.c,$(C_FILES)))
FUZZERS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))

.PHONY: test-browser test-slurm test-arm64 lint lint-layers lint-fields lint-format lint-shell lint-man lint-script lint-words
.PHONY: strict test-sanitized test-threads fuzzers fuzz fuzz-replay bench deps-conda

deps-conda: ## install DuckDB and the ITT and NVTX headers from conda-forge, with micromamba
	test -x $(CONDA)/bin/duckdb -a -f $(CONDA)/include/ittnotify.h || micromamba create -y -q -p $(abspath $(CONDA)) -c conda-forge duckdb-cli ittapi-static cuda-nvtx-dev

lint: lint-layers lint-fields lint-words lint-format lint-shell lint-man lint-script $(TIDIED) ## check the layers, fields and words; run clang-format, shellcheck, mandoc, tsc and clang-tidy

lint-layers:
	tests/layers lib

lint-fields: | $(AFTER_DEPS)
	tests/fields schemas cmd lib

lint-words:
	tests/words README.md CHANGELOG.md Makefile cmd docs examples include lib man packaging pipelines schemas tests

lint-format: | $(AFTER_DEPS)
	clang-format --dry-run --Werror $(C_FILES)

lint-shell: | $(AFTER_DEPS)
	shellcheck -x $(SHELL_FILES)

lint-script: | $(AFTER_DEPS)
	tsc -p lib/report/script

lint-man: $(MAN_PAGES)
	mandoc -T lint -W warning $^

# A file is checked again when it or any header has changed. Its log is shown only if it fails.
$(BUILD)/tidy/%.log: %.c .clang-tidy $(filter %.h,$(C_FILES)) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call show,TIDY,$<)
	clang-tidy --quiet $< -- $(OWN_CFLAGS) $(MARK_HEADERS) -Itests/bench -DTP_PROFILE -Wno-unused-parameter \
		-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES) >$@ 2>&1 || { cat $@ && false; }

strict: ## compile the source with warnings as errors, with gcc and clang
	for cc in gcc clang; do $(MAKE) all BUILD=$(BUILD)/strict-$$cc CC=$$cc CFLAGS='-O2 -Werror' || exit; done

# Leaks are not looked for in a command that stops midway on an error: lib/cli/cli.c says why.
test-sanitized: ## run the tests under ASan and UBSan, with zlib in place of ISA-L
	SANITIZED=1 ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 \
		$(MAKE) test BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' ISAL=no

# ThreadSanitizer needs addresses in a fixed range, which setarch -R ensures.
test-threads: ## run the threaded paths under ThreadSanitizer
	$(MAKE) all $(BUILD)/threads/unit/threads BUILD=$(BUILD)/threads CFLAGS='-O1 -g1 -fsanitize=thread' ISAL=no
	PATH="$(abspath $(BUILD))/threads/bin:$$PATH" BUILD="$(abspath $(BUILD))/threads" TSAN_OPTIONS='halt_on_error=1 exitcode=99' \
		setarch -R bats tests/threads

test-browser: all ## test the report in headless Chromium and Firefox
	$(WITH_BIN) bats tests/browser

test-slurm: all ## test --slurm on a private cluster of two nodes
	$(WITH_BIN) tests/slurm/cluster bats tests/slurm

test-arm64: ## cross-build into build/arm64, and test under qemu-user (Debian)
	+tests/arm64 $(BUILD)/arm64

$(BUILD)/fuzzer/%: $(BUILD)/obj/tests/fuzz/%.o $(LIBRARY)
	$(link)

fuzzers:
	$(MAKE) $(FUZZERS:%=$(BUILD)/fuzz/fuzzer/%) BUILD=$(BUILD)/fuzz CC=clang ISAL=no \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' LDFLAGS=-fsanitize=fuzzer

fuzz: $(FUZZERS:%=fuzz-run-%) ## run each fuzzer for FUZZ_SECONDS

fuzz-run-%: fuzzers
	@mkdir -p $(BUILD)/fuzz/found/$*
	$(BUILD)/fuzz/fuzzer/$* $(if $(filter records,$*),-fork=1) -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=10 -close_fd_mask=2 -verbosity=0 -dict=tests/fuzz/words \
		-print_final_stats=1 -artifact_prefix=$(BUILD)/fuzz/$*- $(BUILD)/fuzz/found/$* tests/fuzz/corpus tests/fixtures

fuzz-replay: fuzzers ## run each fuzzer once on the corpus
	for name in $(FUZZERS); do $(BUILD)/fuzz/fuzzer/$$name -runs=0 -close_fd_mask=2 -verbosity=0 tests/fuzz/corpus tests/fixtures || exit; done

bench: all ## measure against the peers; BENCH=name picks a part, TRACE=file a trace, BASELINE=commit adds that build
	for part in $(or $(BENCH),$(filter-out common,$(basename $(notdir $(wildcard tests/bench/*.sh))))); do \
		PATH="$(abspath $(BUILD))/bin:$$PATH:$(abspath $(CONDA))/bin" BUILD="$(abspath $(BUILD))" bash tests/bench/$$part.sh || exit; \
	done
