# Everything is built under $(BUILD). `make help` lists the targets, and V=1 shows the commands.
VERSION := 0.2.0
BUILD ?= build
PREFIX ?= /usr/local
# Link-time optimization takes a quarter off the filters' time. Only gcc is sure to bring its own plugin for it.
LTO_PLUGIN = $(if $(findstring clang,$(shell $(CC) --version 2>/dev/null)),,$(shell $(CC) -print-file-name=liblto_plugin.so))
LTO = $(eval LTO := $(if $(filter /%,$(LTO_PLUGIN)),-flto=auto))$(LTO)
# -g1 is enough for backtraces and perf, and builds faster than -g.
CFLAGS ?= -O3 -g1 $(LTO)
SUDO ?= $(if $(filter 0,$(shell id -u)),,sudo)

# A build prints a line for each file. V=1 shows the commands instead, and -s shows neither.
ifneq ($(V),1)
.SILENT:
MAKEFLAGS += --no-print-directory
show = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-6s %s\n' $(1) $(2))
endif

# It uses every core, unless -j says otherwise. Several goals run in their order, as `make test install` expects;
# only `deps` needs no such care, since all that is compiled waits for it.
GOALS := $(filter-out deps deps-dev,$(MAKECMDGOALS))
USER_JOBS := $(filter -j% j%,$(MAKEFLAGS) $(shell echo "$$MAKEFLAGS"))
ifeq ($(MAKELEVEL)$(USER_JOBS)$(word 2,$(GOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
ifneq ($(filter clean,$(GOALS)),)
.NOTPARALLEL:
endif

# The probes run when a recipe first needs them, so `make deps test` finds what `deps` has just installed.
has_header = $(shell $(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo yes)
ISAL ?= $(eval ISAL := $(call has_header,isa-l/igzip_lib.h))$(ISAL)

WARNINGS := -Wall -Wextra -Wconversion -Wsign-conversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wcast-align -Wwrite-strings -Wvla -Wno-missing-field-initializers
# -fwrapv: sums over times that a user made up may overflow, and must then stay defined.
OWN_CFLAGS = -std=c11 -D_GNU_SOURCE -DTRACEPIPE_VERSION='"$(VERSION)"' $(if $(filter yes,$(ISAL)),-DHAVE_ISAL) \
	$(if $(PROFILE),-DTP_PROFILE) -Ilib -Iinclude -fwrapv -fno-math-errno -pthread $(WARNINGS)
# The library is private to the commands and loaded at their start. So its calls and thread-local variables can be direct.
LIBRARY_CFLAGS := -fPIC -fno-semantic-interposition -ftls-model=initial-exec
# libstdc++ only for its demangler, by the name of the library itself, so that no C++ compiler is needed.
LIBS = -Wl,--as-needed -lcsv -lcjson -lsqlite3 -lz -l:libstdc++.so.6 $(if $(filter yes,$(ISAL)),-lisal) -lm -pthread $(LDLIBS)

LIB_SOURCES := $(filter-out lib/points/%,$(wildcard lib/*/*.c lib/*/*/*.c))
CMD_SOURCES := $(wildcard cmd/*.c)
UNIT_SOURCES := $(wildcard tests/unit/*.c)
COMMANDS := $(CMD_SOURCES:cmd/%.c=$(BUILD)/bin/%)
PIPELINES := $(patsubst pipelines/%.sh,$(BUILD)/bin/%,$(filter-out %/common.sh,$(wildcard pipelines/*.sh)))
UNITS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%)
LIBRARY := $(BUILD)/lib/tracepipe/libtracepipe.so
SCHEMAS := $(sort $(wildcard schemas/*.json))
MAN_PAGES := $(filter-out man/tracepipe.5,$(wildcard man/*)) $(BUILD)/man/tracepipe.5
AFTER_DEPS := $(filter deps deps-dev,$(MAKECMDGOALS))
WITH_BIN = PATH="$(abspath $(BUILD))/bin:$$PATH"

.PHONY: all help deps deps-dev demo test profile clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(COMMANDS) $(PIPELINES) $(MAN_PAGES) ## build every command into build/bin

help: ## list the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1\t\2/p' $(MAKEFILE_LIST) | expand -t 16

deps: ## install what the build and the tests need (Debian, Ubuntu)
	$(SUDO) tests/install-packages build

deps-dev: ## the same, and the linters, fuzzers and peers
	$(SUDO) tests/install-packages build dev

# A list of headers names its object through the variable, so it holds whether BUILD is given as relative or as absolute.
$(BUILD)/obj/%.o: %.c Makefile | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call show,CC,$<)
	$(CC) $(OWN_CFLAGS) $(LIBRARY_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -MT '$$(BUILD)/obj/$*.o' -c -o $@ $<

# The page's modules become one script, with main.js last. They share one scope there, and so need no imports.
PAGE_MODULES := $(filter-out %/main.js %/types.js,$(sort $(wildcard lib/report/script/*.js))) lib/report/script/main.js
$(BUILD)/page.js: $(PAGE_MODULES) lib/report/script
	@mkdir -p $(@D)
	sed -e '/^import /d' -e 's/^export //' $(PAGE_MODULES) >$@

# The page's HTML, style and script become arrays: lib/report/page.css is page_css.
$(BUILD)/assets.c: lib/report/page.html lib/report/page.css $(BUILD)/page.js | $(AFTER_DEPS)
	@mkdir -p $(@D)
	for file in $^; do \
		echo "const unsigned char page_$${file##*.}[] = {" && od -An -v -tu1 $$file | sed 's/[0-9][0-9]*/&,/g' && echo '0};'; \
	done >$@

# A field is declared once, in its schema. The folder is a prerequisite so that a removed schema is noticed.
$(BUILD)/field_units.c: lib/record/units.jq $(SCHEMAS) schemas | $(AFTER_DEPS)
	@mkdir -p $(@D)
	jq -rsf $< $(SCHEMAS) >$@

$(BUILD)/man/types.mdoc: lib/record/manual.jq $(SCHEMAS) schemas | $(AFTER_DEPS)
	@mkdir -p $(@D)
	jq -rsf $< $(SCHEMAS) >$@

$(BUILD)/man/tracepipe.5: man/tracepipe.5 $(BUILD)/man/types.mdoc
	sed -e '/The build puts the types here/{r $(BUILD)/man/types.mdoc' -e 'd}' $< >$@

$(BUILD)/assets.o $(BUILD)/field_units.o: %.o: %.c lib/record/units.h
	$(CC) $(OWN_CFLAGS) $(LIBRARY_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(LIBRARY): $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/assets.o $(BUILD)/field_units.o \
		$(if $(PROFILE),$(BUILD)/lib/libtracepipe-points.a)
	@mkdir -p $(@D)
	$(call show,LINK,$@)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),-Bsymbolic-functions -o $@ $^ $(LIBS)

# A program finds the library from where it stands itself: in the build folder, and under any PREFIX.
define link
@mkdir -p $(@D)
$(call show,LINK,$@)
$(CC) $(CFLAGS) $(LDFLAGS) -Wl,-rpath,'$$ORIGIN/../lib/tracepipe' -o $@ $^ $(LIBS)
endef

$(COMMANDS): $(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(LIBRARY)
	$(link)

$(UNITS): $(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(LIBRARY)
	$(link)

# A pipeline gets the files that it sources pasted in, so that a user's copy of it stands alone.
$(PIPELINES): $(BUILD)/bin/%: pipelines/%.sh pipelines/common.sh pipelines/slurm.bash Makefile
	@mkdir -p $(@D)
	sed -e '/^\. .*common\.sh"$$/{r pipelines/common.sh' -e 'd}' \
		-e '/^\. .*slurm\.bash"$$/{r pipelines/slurm.bash' -e 'd}' $< | sed 's/@VERSION@/$(VERSION)/' >$@
	@chmod +x $@

demo: all ## simulate a job with a late rank, and analyze it
	@rm -rf $(BUILD)/demo
	$(BUILD)/bin/trace-synth -o $(BUILD)/demo/job --format ascend --ranks 8 --fault slow_compute:5 --only 0,1 >$(BUILD)/demo.truth
	$(BUILD)/bin/trace-analyze -o $(BUILD)/demo/out $(BUILD)/demo/job

# The tests run make themselves, as a user would.
test: all $(UNITS) ## run the tests
	$(WITH_BIN) MAKEFLAGS= MAKELEVEL= BUILD="$(abspath $(BUILD))" CONDA="$(abspath $(CONDA))" bats tests

profile: ## build the commands with their own profiling points on, into build/profile
	$(MAKE) all BUILD=$(BUILD)/profile PROFILE=1

clean: ## remove all that was built
	rm -rf $(BUILD)

include lib/points/points.mk packaging/install.mk tests/checks.mk
-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
