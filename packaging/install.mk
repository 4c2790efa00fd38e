# Installing and packing. The commands find each other, and the collectors, from where they are: the tree can be moved.
quoted = '$(subst ','\'',$(1))'
ROOT = $(call quoted,$(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX)))
NAMES = $(notdir $(COMMANDS) $(PIPELINES))
COMPLETIONS := share/bash-completion/completions
OWN_FOLDERS := include/tracepipe lib/tracepipe share/tracepipe share/doc/tracepipe
SOURCE_TREE := Makefile README.md CHANGELOG.md LICENSE .ci .clang-format .clang-tidy cmd docs examples include lib man packaging pipelines schemas tests

.PHONY: install uninstall dist deb

# The commands look for the devices' peaks in ../share/tracepipe, in the build as after installing.
all: $(BUILD)/share/tracepipe/peaks.csv
$(BUILD)/share/tracepipe/peaks.csv: packaging/peaks.csv
	install -D -m 644 $< $@

# Make looks for included files in /usr/include and /usr/local/include, so `include tracepipe.mk` needs no path there.
install: all ## install under PREFIX (/usr/local), inside DESTDIR
	install -D -t $(ROOT)/bin $(COMMANDS) $(PIPELINES)
	install -D -m 644 -t $(ROOT)/lib $(POINTS_LIBRARY)
	install -D -m 644 -t $(ROOT)/lib/pkgconfig $(BUILD)/lib/pkgconfig/tracepipe-points.pc
	for file in $(BUILD)/lib/tracepipe/*.so; do [ ! -f $$file ] || install -D -m 644 -t $(ROOT)/lib/tracepipe $$file || exit; done
	install -D -m 644 -t $(ROOT)/include/tracepipe include/tracepipe/*
	install -D -m 644 -t $(ROOT)/share/tracepipe pipelines/tracepipe.mk packaging/completion.bash packaging/peaks.csv
	ln -sf ../share/tracepipe/tracepipe.mk $(ROOT)/include/tracepipe.mk
	for file in $$(find schemas examples -name __pycache__ -prune -o -type f -print); do \
		install -D -m "$$([ -x $$file ] && echo 755 || echo 644)" $$file $(ROOT)/share/tracepipe/$$file || exit; \
	done
	install -D -m 644 -t $(ROOT)/share/doc/tracepipe README.md CHANGELOG.md LICENSE
	install -D -m 644 -t $(ROOT)/share/doc/tracepipe/docs docs/*
	for page in $(MAN_PAGES); do install -D -m 644 -t $(ROOT)/share/man/man$${page##*.} $$page || exit; done
	install -d $(ROOT)/$(COMPLETIONS)
	for name in $(NAMES); do ln -sf ../../tracepipe/completion.bash $(ROOT)/$(COMPLETIONS)/$$name || exit; done

uninstall: ## remove what install put there
	for name in $(NAMES); do rm -f $(ROOT)/bin/$$name $(ROOT)/$(COMPLETIONS)/$$name || exit; done
	for page in $(notdir $(wildcard man/*)); do rm -f $(ROOT)/share/man/man$${page##*.}/$$page || exit; done
	rm -f $(ROOT)/lib/libtracepipe-points.a $(ROOT)/lib/pkgconfig/tracepipe-points.pc $(ROOT)/include/tracepipe.mk
	for folder in $(OWN_FOLDERS); do rm -rf $(ROOT)/$$folder || exit; done

dist: ## pack the source into build/tracepipe-VERSION.tar.gz
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/tracepipe-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --transform 's,^,tracepipe-$(VERSION)/,S' $(SOURCE_TREE)

deb: all ## build a Debian package in build/
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr
	packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)
