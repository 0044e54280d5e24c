# The libFuzzer targets, which need a build of their own, by clang. Each names the sources that it
# needs rather than whole libraries, to keep that build short.

FUZZ_BUILD := build/fuzz
FUZZ_SECONDS ?= 300
FUZZ_TARGETS ?= $(filter-out fuzz,$(basename $(notdir $(wildcard tests/fuzz/*.c))))
FUZZER := $(BUILD)/fuzzers

.PHONY: fuzz fuzz-long fuzzers

fuzz: FUZZ_EFFORT = --runs 20000 --seconds 3 --seed 1
fuzz-long: FUZZ_EFFORT = --seconds $(FUZZ_SECONDS) --keep
fuzz fuzz-long:
	@packaging/install-packages.sh build test fuzz
	@$(MAKE) $(JOBS) fuzzers BUILD=$(FUZZ_BUILD) CC=clang SANITIZE=1 \
		CFLAGS='-O1 -gline-tables-only -fsanitize=fuzzer-no-link -ffunction-sections'
	@/usr/bin/python3 tests/fuzz/run.py $(FUZZ_EFFORT) $(FUZZ_BUILD) $(FUZZ_TARGETS)

fuzzers: $(FUZZ_TARGETS:%=$(FUZZER)/%)

$(FUZZER)/%: $(OBJ)/tests/fuzz/%.o $(OBJ)/tests/fuzz/fuzz.o $(LIB)/common.a
	$(call step,LINK) $(CC) $(SANITIZERS) -fsanitize=fuzzer -Wl,--as-needed,--gc-sections \
		$(filter %.o,$^) $(filter-out %/common.a,$(filter %.a,$^)) $(LIB)/common.a \
		$(LDLIBS) -lprotobuf-c -ljansson -lmbedcrypto -lnettle -lm -o $@

.SECONDARY: $(call objects,tests/fuzz/*.c)

FUZZ_SHAPES := $(call objects,policies/shape.c policies/signature.c)
FUZZ_TRACES := $(FUZZ_SHAPES) \
	$(call objects,sim/readers/*.c sim/trace.c sim/cluster.c sim/hardware.c policies/cost.c db/*.c)

$(FUZZER)/config $(FUZZER)/job_file: LDLIBS += -lyaml
$(FUZZER)/cost_model: $(FUZZ_SHAPES) \
	$(call objects,policies/cost.c policies/cost/*.c,%_fit.c %/learner.c)
$(FUZZER)/dispatch_policy: $(call objects,policies/rl/file.c policies/rl/network.c)
$(FUZZER)/ignore: $(OBJ)/cli/ignore.o
$(FUZZER)/image: $(call objects,agents/infer/image/*.c)
$(FUZZER)/image $(FUZZER)/tflite: LDLIBS += $(INFER_LDLIBS)
$(FUZZER)/invitation: $(LIB)/proto.a
$(FUZZER)/invitation: LDLIBS += -lmbedtls -lmbedx509
$(FUZZER)/job_file: $(LIB)/proto.a $(call objects,cli/job_file.c cli/job_values.c cli/ranges.c)
$(FUZZER)/journal: $(LIB)/proto.a $(OBJ)/agents/node/shepherd.pb-c.o \
	$(call objects,agents/node/journal.c agents/node/records.c)
$(FUZZER)/labels: $(OBJ)/agents/infer/labels.o
$(FUZZER)/npy: $(call objects,agents/infer/npy.c agents/infer/tensor.c)
$(FUZZER)/onnx: $(call objects,agents/infer/onnx/reader.c agents/infer/graph.c agents/infer/tensor.c)
$(FUZZER)/progress: $(LIB)/proto.a \
	$(call objects,agents/node/shepherd/progress_line.c agents/node/shepherd/gauges.c)
$(FUZZER)/ranges: $(LIB)/proto.a $(call objects,cli/ranges.c cli/target.c)
$(FUZZER)/request: $(LIB)/proto.a $(FUZZ_SHAPES) $(OBJ)/daemon/server/spec.o $(call objects,db/*.c)
$(FUZZER)/request: LDLIBS += -lsqlite3
$(FUZZER)/sbatch: $(LIB)/proto.a $(call objects,cli/sbatch.c cli/sbatch_values.c)
$(FUZZER)/shape $(FUZZER)/signature: $(FUZZ_SHAPES)
$(FUZZER)/tflite: $(call objects,agents/infer/tflite/*.c agents/infer/graph.c \
	agents/infer/tensor.c agents/infer/fixed_point.c agents/infer/reference/*.c)
$(FUZZER)/trace $(FUZZER)/node_list $(FUZZER)/speeds: $(FUZZ_TRACES)
$(FUZZER)/trace $(FUZZER)/node_list $(FUZZER)/speeds: LDLIBS += -lcsv -lz -lsqlite3
$(FUZZER)/trained_policy: $(call objects,agents/rl/policy*.c agents/rl/network.c agents/rl/matrix*.c \
	agents/rl/distribution.c agents/rl/sealed_file.c agents/rl/checkpoint.c)
