# Packages come first, because the tools read files in order.
rtl_sources = $(wildcard $(1:%=rtl/%/*_pkg.sv)) \
	$(filter-out %_pkg.sv,$(sort $(wildcard $(1:%=rtl/%/*.sv))))

# The designs for the fabric, of which DESIGN picks one for `make synth` and `make bitstream`.
DESIGNS := peakshift hdql
DESIGN ?= peakshift

TOP_peakshift := cnn_core
SOURCES_peakshift := $(call rtl_sources,common axi cnn)
BUDGET_peakshift := --dsp 176 --lut 50000 --ff 100000 --bram 190

# Its budget is the whole of an XCZU3EG.
TOP_hdql := hdql_core
SOURCES_hdql := $(call rtl_sources,common axi hdql)
BUDGET_hdql := --dsp 360 --lut 70560 --ff 141120 --bram 216

RTL_SOURCES := $(call rtl_sources,common axi cnn hdql)

check_design = $(if $(filter $(DESIGN),$(DESIGNS)),,$(error DESIGN must be one of: $(DESIGNS)))

.PHONY: lint-rtl synth test-core-long bench-fpga

# Yosys accepts less of the language than Verilator, so it reads the sources too.
read_design = read_verilog -sv $(SOURCES_$1); hierarchy -check -top $(TOP_$1)
lint_design = verilator --lint-only -Wall --top-module $(TOP_$1) $(SOURCES_$1)

lint-rtl:
	$(announce) $(call lint_design,peakshift) -GPixels=8
	@$(foreach design,$(DESIGNS),$(call lint_design,$(design)) && \
		yosys -q -e . -p '$(call read_design,$(design)); proc; check -assert' &&) true

$(foreach design,$(DESIGNS),$(eval $(BUILD)/synth/$(design).log: $(SOURCES_$(design))))
$(BUILD)/synth/%.log: rtl/synth/xcup.ys
	$(check_design)
	$(call step,SYNTH) yosys -qq -l $@ -p '$(call read_design,$*); script rtl/synth/xcup.ys'

synth: $(BUILD)/synth/$(DESIGN).log
	@/usr/bin/python3 rtl/synth/report.py $< $(BUDGET_$(DESIGN)) --ps 3333

RTL_BOARD := $(BUILD)/lib/triga/board-peakshift.so

UNIT_TESTS += $(UNIT)/peakshift
$(UNIT)/peakshift: $(call objects,tests/unit/peakshift/*.c) \
	$(LIB)/infer.a $(LIB)/devices.a $(LIB)/common.a | $(RTL_BOARD)
$(UNIT)/peakshift: LDLIBS += $(INFER_LDLIBS)

UNIT_TESTS += $(UNIT)/hdql
$(UNIT)/hdql: $(call objects,tests/unit/hdql/*.c) $(LIB)/rl.a $(LIB)/devices.a $(LIB)/common.a \
	| $(BUILD)/lib/triga/board-hdql.so

SEED_FACTOR ?= 50

test-core-long: $(UNIT)/peakshift $(UNIT)/hdql
	SEED_FACTOR=$(SEED_FACTOR) $(UNIT)/peakshift --filter 'layers/random*'
	SEED_FACTOR=$(SEED_FACTOR) $(UNIT)/hdql --filter 'core/random*'

MODELS ?= ../shared/models

# Beside the programs, so that it finds the simulated board as they do.
$(BUILD)/bench/bench-fpga: $(call objects,bench/fpga.c) $(LIB)/infer.a $(LIB)/devices.a \
	$(LIB)/common.a | $(RTL_BOARD)
	$(call step,LINK) $(LINK) $(INFER_LDLIBS)

bench-fpga: $(BUILD)/bench/bench-fpga synth
	$< $(MODELS)/mobilenet_v2_1.0_256_quant.tflite $(MODELS)/mobilenet_v2_1.0_224_quant.tflite
