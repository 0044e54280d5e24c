# The programs look for each other in their own folder, so they all go into one.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DOCDIR ?= $(PREFIX)/share/doc/triga

DOCUMENTS := $(wildcard LICENSE README.md docs/*.md)

.PHONY: install uninstall

install: $(PROGRAMS)
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	for file in $(DOCUMENTS); do install -D -m 644 $$file "$(DESTDIR)$(DOCDIR)/$$file" || exit; done

uninstall:
	rm -f $(foreach program,$(notdir $(PROGRAMS)),"$(DESTDIR)$(BINDIR)/$(program)")
	rm -f $(foreach file,$(DOCUMENTS),"$(DESTDIR)$(DOCDIR)/$(file)")
	for folder in "$(DESTDIR)$(DOCDIR)/docs" "$(DESTDIR)$(DOCDIR)"; do \
		[ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done
