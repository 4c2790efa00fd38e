# The profiling points: a static library for users' programs, and the collectors where their headers are found.
# The headers may be on the compiler's own path, or in a conda prefix: `make deps-conda`, or CONDA=/prefix.
CONDA ?= $(if $(wildcard $(CONDA_PREFIX)/include/ittnotify.h),$(CONDA_PREFIX),build/conda)
MARK_HEADERS = $(addprefix -idirafter ,$(abspath $(wildcard $(CONDA)/include $(CONDA)/targets/*/include)))
header_of_itt := ittnotify.h
header_of_nvtx := nvtx3/nvToolsExt.h

POINTS_SOURCES := $(wildcard lib/points/*.c)
POINTS_LIBRARY := $(BUILD)/lib/libtracepipe-points.a
# Users link it with any compiler, so it gets neither LTO nor this build's sanitizers.
POINTS_CFLAGS = $(OWN_CFLAGS) $(CPPFLAGS) $(filter-out -flto% -fsanitize% -fno-sanitize%,$(CFLAGS)) -fPIC
POINTS_HEADERS := $(wildcard include/tracepipe/*.h lib/points/*.h)
COLLECTOR_FILES := $(wildcard lib/points/collector/*.h lib/points/collector/*/*.[ch])

.PHONY: points collector-itt collector-nvtx
all: points
points: $(POINTS_LIBRARY) $(BUILD)/lib/pkgconfig/tracepipe-points.pc collector-itt collector-nvtx

$(BUILD)/points/%.o: lib/points/%.c $(POINTS_HEADERS) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(POINTS_CFLAGS) -c -o $@ $<

$(POINTS_LIBRARY): $(POINTS_SOURCES:lib/points/%.c=$(BUILD)/points/%.o)
	@mkdir -p $(@D) && rm -f $@
	$(AR) rcs $@ $^

# With the headers beside it, the build folder works as a prefix too.
$(BUILD)/lib/pkgconfig/tracepipe-points.pc: lib/points/tracepipe-points.pc.in $(POINTS_HEADERS)
	@mkdir -p $(@D) && cp -r include $(BUILD)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

collector-itt collector-nvtx: collector-%: | $(AFTER_DEPS)
	@$(if $(call has_header,$(header_of_$*) $(MARK_HEADERS)),$(MAKE) --no-print-directory -s $(BUILD)/lib/tracepipe/collect-$*.so,\
		echo "left out: trace-record's $* collector, for want of $(header_of_$*); see tracepipe-points(3)")

# Each has a recorder of its own, hidden from the program's. It is never unloaded, since threads hold its buffers.
$(BUILD)/lib/tracepipe/collect-%.so: $(COLLECTOR_FILES) $(POINTS_SOURCES) $(POINTS_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(POINTS_CFLAGS) $(MARK_HEADERS) -Wno-unused-parameter -DTP_COLLECTOR -fvisibility=hidden -shared -Wl,-z,nodelete \
		-o $@ $(wildcard lib/points/collector/$*/*.c) $(POINTS_SOURCES) -ldl
