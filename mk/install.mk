# An installation has four parts, which are also the four packages. The programs look for each
# other in their own folder, so they all go into one.

PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)

CLI_PROGRAMS := $(BIN)/triga $(BIN)/triga-worker
AGENT_PROGRAMS := $(BIN)/triga-agent $(BIN)/triga-shepherd
DASHBOARD_PROGRAMS := $(BIN)/triga-dashboard
SERVER_PROGRAMS := $(filter-out $(CLI_PROGRAMS) $(AGENT_PROGRAMS) $(DASHBOARD_PROGRAMS),$(PROGRAMS))

# Debian's zsh looks in a different folder for what packages install.
ZSH_FOLDER = share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)

DOCUMENTS := $(wildcard LICENSE README.md docs/*.md docs/*.png docs/*.svg)

.PHONY: install install-cli install-manual install-agent install-server install-dashboard uninstall

install: install-cli install-manual install-agent install-server install-dashboard

install-cli: $(CLI_PROGRAMS)
	install -D -m 755 -t "$(ROOT)/bin" $^
	install -D -m 644 -t "$(ROOT)/share/doc/triga" $(filter-out docs/%,$(DOCUMENTS))
	install -D -m 644 -t "$(ROOT)/share/doc/triga/docs" $(filter docs/%,$(DOCUMENTS))
	tar -c --mode=u=rwX,go=rX --exclude=__pycache__ examples \
		| tar -xp --no-same-owner -C "$(ROOT)/share/doc/triga"
	install -D -m 644 -t "$(ROOT)/share/triga/digits" examples/digits/digits.tflite
	install -D -m 644 -t "$(ROOT)/share/triga/digits/images" examples/digits/images/*.png
	install -D -m 644 -t "$(ROOT)/include/triga" agents/rl/include/triga/env.h
	install -D -m 755 -t "$(ROOT)/share/triga/systemd" packaging/systemd/install-service.sh
	install -D -m 644 packaging/shell/triga.bash "$(ROOT)/share/bash-completion/completions/triga"
	install -D -m 644 packaging/shell/triga.zsh "$(ROOT)/$(ZSH_FOLDER)/_triga"

# This runs the programs, so it is no part of the archives, which are built for other processors.
install-manual: $(PROGRAMS)
	packaging/manual/write.sh $(BIN) "$(ROOT)/share/man/man1"

install-agent: $(AGENT_PROGRAMS) $(SIMULATED_BOARDS)
	install -D -m 755 -t "$(ROOT)/bin" $(AGENT_PROGRAMS)
	$(if $(SIMULATED_BOARDS),install -D -m 644 -t "$(ROOT)/lib/triga" $(SIMULATED_BOARDS))
	install -D -m 644 -t "$(ROOT)/share/triga/zynq" packaging/zynq/*.rules
	install -D -m 644 -t "$(ROOT)/share/triga/systemd" packaging/systemd/triga-agent.service \
		packaging/systemd/triga-jobs.service

install-server: $(SERVER_PROGRAMS)
	install -D -m 755 -t "$(ROOT)/bin" $^
	install -D -m 644 -t "$(ROOT)/share/triga/systemd" packaging/systemd/trigad.*

install-dashboard: $(DASHBOARD_PROGRAMS)
	install -D -m 755 -t "$(ROOT)/bin" $^
	$(if $(CHART_JS_LICENCE),install -D -m 644 $(CHART_JS_LICENCE) \
		"$(ROOT)/share/doc/triga/copyright.chart.js")
	install -D -m 644 -t "$(ROOT)/share/triga/monitoring" examples/monitoring/*
	install -D -m 644 -t "$(ROOT)/share/triga/systemd" packaging/systemd/triga-dashboard.*

uninstall:
	rm -f $(foreach program,$(notdir $(PROGRAMS)),"$(ROOT)/bin/$(program)")
	rm -f "$(ROOT)"/share/man/man1/triga.1 "$(ROOT)"/share/man/man1/trigad.1 \
		"$(ROOT)"/share/man/man1/triga-*.1 "$(ROOT)/share/bash-completion/completions/triga" \
		"$(ROOT)/$(ZSH_FOLDER)/_triga"
	rm -rf "$(ROOT)/share/doc/triga" "$(ROOT)/share/triga" "$(ROOT)/lib/triga" \
		"$(ROOT)/include/triga"
