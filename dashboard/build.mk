# Chart.js is built into the program, like the pages. Its bundle has one name in version 3 and
# another in version 4.
CHART_JS ?= $(firstword $(wildcard $(addprefix /usr/share/javascript/chart.js/,\
	chart.umd.min.js chart.umd.js chart.min.js)))
CHART_JS_LICENCE ?= $(wildcard /usr/share/doc/libjs-chart.js/copyright)

PROGRAMS += $(BIN)/triga-dashboard
$(BIN)/triga-dashboard: $(call objects,dashboard/*.c) $(LIB)/common.a
$(BIN)/triga-dashboard: LDLIBS += -lmicrohttpd -lsqlite3 -ljansson -lyaml -lsystemd

$(OBJ)/dashboard/assets.o: $(wildcard dashboard/web/* dashboard/web/*/*) $(CHART_JS)
$(OBJ)/dashboard/assets.o lint-tidy: CPPFLAGS += -DCHART_JS='"$(CHART_JS)"'
$(OBJ)/dashboard/api.o $(OBJ)/dashboard/prometheus.o: $(wildcard dashboard/queries/*.sql)

.PHONY: test-dashboard bench-dashboard

test-dashboard:
	@packaging/install-packages.sh build test browser
	@$(MAKE) $(JOBS) all
	@TRIGA_BIN="$(abspath $(BIN))" /usr/bin/python3 -B -m pytest \
		--numprocesses=2 --dist=loadfile $(wildcard tests/dashboard/real_*.py)

bench-dashboard: $(PROGRAMS)
	python3 -B bench/dashboard.py $(BUILD)
