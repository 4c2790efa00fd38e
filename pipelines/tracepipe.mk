# trace-analyze as a Make target. In your own Makefile:
#
#     PROFILES = /data/job
#     OUT = out
#     include tracepipe.mk
#
# or, for several jobs, each of which may be held against a baseline:
#
#     TRACEPIPE_JOBS = small large
#     small_PROFILES = /data/small
#     large_PROFILES = /data/large
#     large_AGAINST = baselines/large
#     large_FAIL_ABOVE = 5%
#     include tracepipe.mk
#
# `make -j` then reads each rank once, and afterwards only those that changed. See trace-analyze(1).
OUT ?= out
TRACE_ANALYZE ?= trace-analyze
TRACE_ANALYZE_FLAGS ?=

tracepipe_quote = '$(subst ','\'',$(1))'

# Make's own -j says how many ranks are read at a time. With no number, that is left to trace-analyze.
tracepipe_jobs = $(if $(filter -j%,$(MAKEFLAGS)),$(filter-out -j,$(filter -j%,$(MAKEFLAGS))),-j1)

# Each takes the prefix of a job's variables: NAME_, or nothing.
tracepipe_out = $(or $($(1)OUT),$(OUT)/$(1:_=))
tracepipe_limit = $(strip $(or $($(1)FAIL_ABOVE),$(FAIL_ABOVE)))
tracepipe_against = $(if $($(1)AGAINST),--against $(call tracepipe_quote,$($(1)AGAINST)) \
	$(if $(call tracepipe_limit,$(1)),--fail-above $(call tracepipe_quote,$(call tracepipe_limit,$(1)))))

# trace-analyze knows what has changed, so it always runs. PROFILES is one path, or else a list of shell words.
define tracepipe_recipe
$(if $(strip $($(1)PROFILES)),,$(error set $(1)PROFILES to the folder or the files that hold the profiles))
$(if $($(1)FAIL_ABOVE),$(if $($(1)AGAINST),,$(error $(1)FAIL_ABOVE needs $(1)AGAINST)))
@command -v $(call tracepipe_quote,$(TRACE_ANALYZE)) >/dev/null || \
	{ echo 'tracepipe.mk: trace-analyze is not on the PATH; set TRACE_ANALYZE' >&2; exit 1; }
@set -- $(call tracepipe_quote,$($(1)PROFILES)); [ -e "$$1" ] || eval "set -- $$1"; \
exec $(call tracepipe_quote,$(TRACE_ANALYZE)) -o $(call tracepipe_quote,$(call tracepipe_out,$(1))) --if-changed \
	$(tracepipe_jobs) $(call tracepipe_against,$(1)) $(TRACE_ANALYZE_FLAGS) $(if $(1),$($(1)FLAGS)) -- "$$@"
endef

tracepipe_targets = $(addprefix tracepipe-,$(TRACEPIPE_JOBS))

.PHONY: tracepipe $(tracepipe_targets)
tracepipe: $(tracepipe_targets)
	$(if $(or $(strip $(PROFILES)),$(if $(TRACEPIPE_JOBS),,alone)),$(call tracepipe_recipe,))

$(tracepipe_targets): tracepipe-%:
	$(call tracepipe_recipe,$*_)

# A job whose baseline is the folder of another job comes after that one.
$(foreach job,$(TRACEPIPE_JOBS),$(foreach other,$(filter-out $(job),$(TRACEPIPE_JOBS)), \
	$(if $(subst $(abspath $(call tracepipe_out,$(other)_)),,$(or $(abspath $($(job)_AGAINST)),none)),, \
		$(eval tracepipe-$(job): tracepipe-$(other)))))

# Your own rules can depend on the results. It takes a folder and the target that fills it.
define tracepipe_results
ifeq ($$(words $(1)),1)
$(1)/findings.ndjson $(1)/report.html $(1)/verdict.md: $(2) ;
$(1)/%.csv: $(2) ;
$(1)/%.ndjson: $(2) ;
.PRECIOUS: $(1)/findings.ndjson $(1)/report.html $(1)/verdict.md $(1)/%.csv $(1)/%.ndjson
endif
endef

$(foreach job,$(TRACEPIPE_JOBS),$(eval $(call tracepipe_results,$$(call tracepipe_out,$(job)_),tracepipe-$(job))))
$(eval $(call tracepipe_results,$$(OUT),tracepipe))
