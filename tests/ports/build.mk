# The core's ports against cocotbext-axi, which comes from PyPI.
COCOTB := $(abspath $(BUILD))/cocotb
COCOTB_VENV ?= $(COCOTB)/venv

$(COCOTB_VENV)/installed: tests/ports/requirements.txt
	/usr/bin/python3 -m venv $(COCOTB_VENV)
	$(COCOTB_VENV)/bin/pip install --quiet --requirement $<
	@touch $@

cocotb_config = $$($(COCOTB_VENV)/bin/cocotb-config --$1)

$(COCOTB)/core/Vtop: tests/ports/ports.vlt $(SOURCES_peakshift) tests/ports/ports.sv $(COCOTB_VENV)/installed
	$(call step,RTL) verilator --cc --exe --vpi -fno-dfg --timescale 1ns/1ps --output-split 0 \
		--top-module ports --prefix Vtop --Mdir $(@D) \
		-LDFLAGS "-L$(call cocotb_config,lib-dir) -Wl,-rpath,$(call cocotb_config,lib-dir)" \
		-LDFLAGS -lcocotbvpi_verilator $(filter %.vlt %.sv,$^) \
		$(call cocotb_config,share)/lib/verilator/verilator.cpp
	@$(MAKE) --silent -C $(@D) -f Vtop.mk VM_PARALLEL_BUILDS=0 OPT_FAST=-O0 OPT_GLOBAL=-O0

$(COCOTB)/program: $(call objects,tests/ports/program.c tests/unit/peakshift/rig.c) \
	$(LIB)/infer.a $(LIB)/devices.a $(LIB)/common.a
	$(call step,LINK) $(LINK) $(INFER_LDLIBS) -lcriterion

.PHONY: test-cocotb

# cocotb's exit status does not tell whether its tests passed.
test-cocotb:
	@packaging/install-packages.sh build test cocotb
	@$(MAKE) $(JOBS) $(COCOTB)/core/Vtop $(COCOTB)/program
	@cd $(COCOTB) && rm -f results.xml && \
		VIRTUAL_ENV=$(COCOTB_VENV) LIBPYTHON_LOC=$(call cocotb_config,libpython) \
		PYTHONPATH=$(abspath tests/ports) PYTHONDONTWRITEBYTECODE=1 MODULE=check_ports TOPLEVEL=ports \
		RANDOM_SEED=$(RTL_SEED) PROGRAM=./program core/Vtop
	@grep -q '<testcase' $(COCOTB)/results.xml && ! grep -q '<failure' $(COCOTB)/results.xml
