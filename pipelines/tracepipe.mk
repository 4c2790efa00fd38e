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
tracepipe_dry = $(findstring n,$(firstword -$(MAKEFLAGS)))

# The ranks are known only after the plan, so a second Make does them. It runs in OUT/ranks, where no name needs quoting.
define tracepipe_rules
step = "$$TRACEPIPE_COMMAND" -o "$$TRACEPIPE_OUT" $(TRACEPIPE_FLAGS) --step
merged: list $(addsuffix .ndjson,$(file <list)) $(if $(word 2,$(wildcard ../report.html ../findings.ndjson)),,lost)
	@$(step) merge && touch $@
%.ndjson: %.job
	@$(step) summarize -j 1 $*
.PHONY: lost
endef

# PROFILES is one path, or else a list of shell words. A plan that skipped a bad file ends with 1, and the rest goes on.
.PHONY: tracepipe
tracepipe: export TRACEPIPE_RULES := $(value tracepipe_rules)
tracepipe:
	$(if $(strip $(PROFILES)),,$(error set PROFILES to the folder or the files that hold the profiles))
	@set -- $(call tracepipe_quote,$(PROFILES)); [ -e "$$1" ] || eval "set -- $$1"; \
	TRACEPIPE_OUT=$$(realpath -ms -- $(call tracepipe_quote,$(OUT))) TRACEPIPE_FLAGS=$(call tracepipe_quote,$(TRACE_ANALYZE_FLAGS)); \
	TRACEPIPE_COMMAND=$$(command -v $(call tracepipe_quote,$(TRACE_ANALYZE))) || \
		{ echo 'tracepipe.mk: trace-analyze is not on the PATH; set TRACE_ANALYZE' >&2; exit 1; }; \
	TRACEPIPE_COMMAND=$$(realpath -- "$$TRACEPIPE_COMMAND") status=0; \
	export TRACEPIPE_COMMAND TRACEPIPE_OUT TRACEPIPE_FLAGS; \
	$(if $(tracepipe_dry),echo) "$$TRACEPIPE_COMMAND" -o "$$TRACEPIPE_OUT" $(TRACE_ANALYZE_FLAGS) --step plan -- "$$@" || status=$$?; \
	[ $$status -le 1 ] && [ -f "$$TRACEPIPE_OUT/ranks/list" ] || exit $$status; \
	printf '%s\n' "$$TRACEPIPE_RULES" | $(MAKE) -rsk --no-print-directory -C "$$TRACEPIPE_OUT/ranks" -f - && exit $$status

# Your own rules can depend on the results.
ifeq ($(words $(OUT)),1)
$(OUT)/findings.ndjson $(OUT)/report.html: tracepipe ;
$(OUT)/%.csv: tracepipe ;
$(OUT)/%.ndjson: tracepipe ;
.PRECIOUS: $(OUT)/%.csv $(OUT)/%.ndjson
endif
