# Installing and packaging.
VERSION := $(shell sed -n 's/^.define GPUBENCH_VERSION "\(.*\)"/\1/p' include/gpubench/base.h)

PREFIX ?= /usr/local
BIN_DIR ?= $(PREFIX)/bin
MAN_DIR ?= $(PREFIX)/share/man
BASH_COMPLETION_DIR ?= $(PREFIX)/share/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(PREFIX)/share/zsh/site-functions
DATA_DIR = $(PREFIX)/share/gpubench
DOC_DIR = $(PREFIX)/share/doc/gpubench

GENERATED := $(addprefix $(BUILD)/share/,gpubench.1 completion.bash completion.zsh)

$(BUILD)/share/gpubench.1: $(BUILD)/gpubench
	$(call say,GEN,$@)
	$(Q)$< manual > $@

$(BUILD)/share/completion.%: $(BUILD)/gpubench
	$(call say,GEN,$@)
	$(Q)$< completion $* > $@

.PHONY: install uninstall dist deb
install: $(BUILD)/gpubench $(GENERATED)
	$(Q)install -D -s $< "$(DESTDIR)$(BIN_DIR)/gpubench"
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

TARBALL := $(BUILD)/gpubench-$(VERSION).tar.gz

dist:
	$(Q)mkdir -p $(BUILD) && git ls-files -z > $(BUILD)/dist-files
	$(Q)tar --create --file $(TARBALL) --use-compress-program 'gzip -9n' --owner 0 --group 0 \
	    --numeric-owner --mode go=rX --mtime @$$(git log -1 --format=%ct) \
	    --transform 's,^,gpubench-$(VERSION)/,' --null --files-from $(BUILD)/dist-files
	@echo 'Made $(TARBALL)'

deb: $(BUILD)/gpubench $(GENERATED)
	$(Q)rm -rf $(BUILD)/deb
	+$(Q)$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr \
	    ZSH_COMPLETION_DIR=/usr/share/zsh/vendor-completions > /dev/null
	$(Q)scripts/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)
