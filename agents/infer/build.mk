INFER_OBJECTS := $(call objects,agents/infer/*.c agents/infer/*/*.c)
INFER_LDLIBS := -ljpeg -lpng -lexif -lstb -larchive -pthread

$(LIB)/infer.a: $(INFER_OBJECTS) $(OBJ)/agents/infer/cuda/infer.ptx.o \
	$(call objects,agents/devices/cuda.c agents/devices/onnx_runtime.c)

# A fused multiply-add rounds once rather than twice, so it would give Arm other bytes than x86.
$(INFER_OBJECTS): TUNING := -ffp-contract=off
$(call objects,agents/infer/reference/*.c agents/infer/image/resize.c agents/infer/lifted.c): \
	TUNING += -O3
# These leave their loops to the compiler, which vectorises a comparison of floats only if it may
# ignore traps.
$(call objects,$(patsubst %,agents/infer/cpu/%.c,elementwise pictures reductions)): \
	TUNING += -O3 -fno-trapping-math
# These checks would keep the tiles out of registers, and take a minute to compile. Accesses to
# tensors, weights and scratch memory are still checked.
$(call objects,agents/infer/cpu/avx*.c agents/infer/cpu/neon.c): TUNING += $(if $(SANITIZE),-g1 \
	-fno-sanitize-address-use-after-scope \
	$(addprefix -fno-sanitize=,alignment bounds null object-size pointer-overflow))

UNIT_TESTS += $(UNIT)/infer
$(UNIT)/infer: $(call objects,tests/unit/infer/*.c) $(LIB)/infer.a $(LIB)/devices.a $(LIB)/common.a
$(UNIT)/infer: LDLIBS += $(INFER_LDLIBS)
$(UNIT)/infer: | $(MOCK_CUDA)

# Checks against other runtimes, which come from PyPI.
ORACLES := $(BUILD)/oracles
OPERATOR_SEEDS ?= 50

$(ORACLES)/installed: tests/fixtures/models/requirements.txt
	/usr/bin/python3 -m venv $(ORACLES)
	$(ORACLES)/bin/pip install --quiet --requirement $<
	@touch $@

.PHONY: test-operators test-onnx

test-operators: $(ORACLES)/installed $(BIN)/triga-worker
	$(ORACLES)/bin/python tests/fixtures/models/make.py $(BIN)/triga-worker $(OPERATOR_SEEDS)

test-onnx: $(ORACLES)/installed all
	TRIGA_BIN="$(abspath $(BIN))" $(ORACLES)/bin/python -m pytest tests/e2e/onnx_runtime_checks.py
