# Packages come first, because the tools read files in order.
rtl_sources = $(wildcard $(1:%=rtl/%/*_pkg.sv)) \
	$(filter-out %_pkg.sv,$(sort $(wildcard $(1:%=rtl/%/*.sv))))

RTL_SOURCES := $(call rtl_sources,common axi cnn)

.PHONY: lint-rtl synth test-core-long bench-fpga

# Yosys accepts less of the language than Verilator, so it reads the sources too.
lint-rtl:
	$(announce) for pixels in 4 8; do \
		verilator --lint-only -Wall --top-module cnn_core -GPixels=$$pixels $(RTL_SOURCES) || exit; done
	@yosys -q -e . -p 'read_verilog -sv $(RTL_SOURCES); hierarchy -check -top cnn_core; proc; check -assert'

$(BUILD)/synth/cnn_core.log: $(RTL_SOURCES) rtl/synth/xcup.ys
	$(call step,SYNTH) yosys -qq -l $@ \
		-p 'read_verilog -sv $(RTL_SOURCES); hierarchy -top cnn_core; script rtl/synth/xcup.ys'

synth: $(BUILD)/synth/cnn_core.log
	@/usr/bin/python3 rtl/synth/report.py $< --dsp 176 --lut 50000 --ff 100000 --bram 190 --ps 3333

RTL_BOARD := $(BUILD)/lib/triga/board-peakshift.so

UNIT_TESTS += $(UNIT)/peakshift
$(UNIT)/peakshift: $(call objects,tests/unit/peakshift/*.c) \
	$(LIB)/infer.a $(LIB)/devices.a $(LIB)/common.a | $(RTL_BOARD)
$(UNIT)/peakshift: LDLIBS += $(INFER_LDLIBS)

SEED_FACTOR ?= 50

test-core-long: $(UNIT)/peakshift
	SEED_FACTOR=$(SEED_FACTOR) $< --filter 'layers/random*'

MODELS ?= ../shared/models

# Beside the programs, so that it finds the simulated board as they do.
$(BUILD)/bench/bench-fpga: $(call objects,bench/fpga.c) $(LIB)/infer.a $(LIB)/devices.a \
	$(LIB)/common.a | $(RTL_BOARD)
	$(call step,LINK) $(LINK) $(INFER_LDLIBS)

bench-fpga: $(BUILD)/bench/bench-fpga synth
	$< $(MODELS)/mobilenet_v2_1.0_256_quant.tflite $(MODELS)/mobilenet_v2_1.0_224_quant.tflite
