# Installing and packaging.
VERSION := $(shell sed -n 's/^.define GPUBENCH_VERSION "\(.*\)"/\1/p' include/gpubench/base.h)

PREFIX ?= /usr/local
BIN_DIR ?= $(PREFIX)/bin
MAN_DIR ?= $(PREFIX)/share/man
BASH_COMPLETION_DIR ?= $(PREFIX)/share/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(PREFIX)/share/zsh/site-functions
STRIP ?= strip
DATA_DIR = $(PREFIX)/share/gpubench
DOC_DIR = $(PREFIX)/share/doc/gpubench

GENERATED := $(addprefix $(BUILD)/share/,gpubench.1 completion.bash completion.zsh)

$(BUILD)/share/gpubench.1: $(BUILD)/gpubench
	$(call say,GEN,$@)
	$(Q)$(EMULATOR) $< manual > $@

$(BUILD)/share/completion.%: $(BUILD)/gpubench
	$(call say,GEN,$@)
	$(Q)$(EMULATOR) $< completion $* > $@

.PHONY: install uninstall
install: $(BUILD)/gpubench $(GENERATED)
	$(Q)install -D -s --strip-program=$(STRIP) $< "$(DESTDIR)$(BIN_DIR)/gpubench"
	$(Q)install -D -m 644 $(BUILD)/share/gpubench.1 "$(DESTDIR)$(MAN_DIR)/man1/gpubench.1"
	$(Q)install -D -m 644 $(BUILD)/share/completion.bash "$(DESTDIR)$(BASH_COMPLETION_DIR)/gpubench"
	$(Q)install -D -m 644 $(BUILD)/share/completion.zsh "$(DESTDIR)$(ZSH_COMPLETION_DIR)/_gpubench"
	$(Q)install -D -m 644 -t "$(DESTDIR)$(DOC_DIR)" README.md LICENSE NOTICE
	$(Q)for file in $$(find docs -type f); do \
	    install -D -m 644 $$file "$(DESTDIR)$(DOC_DIR)/$$file" || exit; \
	done
	$(Q)for file in $$(find data deploy -type f); do \
	    if [ -x $$file ]; then mode=755; else mode=644; fi; \
	    install -D -m $$mode $$file "$(DESTDIR)$(DATA_DIR)/$$file" || exit; \
	done
	@echo "Installed $(DESTDIR)$(BIN_DIR)/gpubench"

uninstall:
	$(Q)rm -f "$(DESTDIR)$(BIN_DIR)/gpubench" "$(DESTDIR)$(MAN_DIR)/man1/gpubench.1" \
	    "$(DESTDIR)$(BASH_COMPLETION_DIR)/gpubench" "$(DESTDIR)$(ZSH_COMPLETION_DIR)/_gpubench"
	$(Q)rm -rf "$(DESTDIR)$(DOC_DIR)" "$(DESTDIR)$(DATA_DIR)"

# A package of this build. `make dist` makes the same ones of the portable builds.
PACKAGES := tarball deb rpm wheel
PACKAGE_DIR ?= $(BUILD)
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || stat -c %Y Makefile)
tools_for.rpm := rpm
tools_for.wheel := python-wheel

.PHONY: $(PACKAGES) source wheel-binary
$(PACKAGES): $(BUILD)/gpubench $(GENERATED)
	$(Q)$(SETUP) $(tools_for.$@)
	$(Q)rm -rf $(BUILD)/staged/$@ && mkdir -p $(PACKAGE_DIR)
	+$(Q)$(MAKE) install DESTDIR=$(BUILD)/staged/$@ PREFIX=/usr > /dev/null
	$(Q)PATH="$(VENV):$$PATH" SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) \
	    scripts/package.sh $@ $(BUILD)/staged/$@ $(VERSION) $(PACKAGE_DIR)

SOURCE_TARBALL := $(BUILD)/gpubench-$(VERSION).tar.gz

source:
	$(Q)mkdir -p $(BUILD) && git ls-files -z > $(BUILD)/source-files
	$(Q)tar --create --file $(SOURCE_TARBALL) --use-compress-program 'gzip -9n' --owner 0 --group 0 \
	    --numeric-owner --mode go=rX --mtime @$(SOURCE_DATE_EPOCH) \
	    --transform 's,^,gpubench-$(VERSION)/,' --null --files-from $(BUILD)/source-files
	@echo 'Made $(SOURCE_TARBALL)'

# What `pip install` of the source runs. It builds for this machine's cards, where it has any.
wheel-binary:
	+$(Q)$(PARALLEL_MAKE) all $(if $(filter file,$(origin ARCH)),$(if $(HAS_GPU),ARCH=native))
	$(Q)install -D -s $(BUILD)/gpubench $(BUILD)/wheel-binary/gpubench
