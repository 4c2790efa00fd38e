# trace-analyze as a Make target. In your own Makefile:
#
#     PROFILES = /data/job
#     OUT = out
#     include tracepipe.mk
#
# `make -j` then reads each rank once, and afterwards only those that changed. See trace-analyze(1).
OUT ?= out
TRACE_ANALYZE ?= trace-analyze
TRACE_ANALYZE_FLAGS ?=

tracepipe_quote = '$(subst ','\'',$(1))'

# Make's own -j says how many ranks are read at a time. With no number, that is left to trace-analyze.
tracepipe_jobs = $(if $(filter -j%,$(MAKEFLAGS)),$(filter-out -j,$(filter -j%,$(MAKEFLAGS))),-j1)

# trace-analyze knows what has changed, so it always runs. PROFILES is one path, or else a list of shell words.
.PHONY: tracepipe
tracepipe:
	$(if $(strip $(PROFILES)),,$(error set PROFILES to the folder or the files that hold the profiles))
	@command -v $(call tracepipe_quote,$(TRACE_ANALYZE)) >/dev/null || \
		{ echo 'tracepipe.mk: trace-analyze is not on the PATH; set TRACE_ANALYZE' >&2; exit 1; }
	@set -- $(call tracepipe_quote,$(PROFILES)); [ -e "$$1" ] || eval "set -- $$1"; \
	exec $(call tracepipe_quote,$(TRACE_ANALYZE)) -o $(call tracepipe_quote,$(OUT)) --if-changed $(tracepipe_jobs) \
		$(TRACE_ANALYZE_FLAGS) -- "$$@"

# Your own rules can depend on the results.
ifeq ($(words $(OUT)),1)
$(OUT)/findings.ndjson $(OUT)/report.html: tracepipe ;
$(OUT)/%.csv: tracepipe ;
$(OUT)/%.ndjson: tracepipe ;
.PRECIOUS: $(OUT)/findings.ndjson $(OUT)/report.html $(OUT)/%.csv $(OUT)/%.ndjson
endif
