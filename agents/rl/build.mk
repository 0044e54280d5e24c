$(LIB)/rl.a: $(call objects,agents/rl/*.c agents/rl/distributed/*.c agents/rl/envs/*.c \
	agents/rl/fixed/*.c agents/rl/foreign/*.c agents/rl/hd/*.c)
$(LIB)/rl.a: $(call objects,agents/rl/cuda/*.c agents/devices/cuda.c) $(OBJ)/agents/rl/cuda/train.ptx.o
$(OBJ)/agents/rl/foreign/bridge.o: agents/rl/foreign/bridge.py

# See vectorised.h. Neither errno nor floating-point traps are used, and both hinder vectorising.
$(OBJ)/agents/rl/%.o: TUNING := -O3 -fopenmp-simd -ffp-contract=off -fno-math-errno \
	-fno-trapping-math

# Sanitizers in the matrix products would make all training dozens of times slower. So only the
# gradient tests, which reach every kind of tile, get a copy that has them.
$(OBJ)/agents/rl/matrix.o $(OBJ)/agents/rl/matrix_wide.o: SANITIZERS :=
$(OBJ)/agents/rl/matrix-checked.o: agents/rl/matrix.c
	$(call step,CC) $(COMPILE)

RL_GRADIENT_TEST := tests/unit/rl/gradient_test.c

UNIT_TESTS += $(UNIT)/rl $(UNIT)/rl-gradients
$(UNIT)/rl: $(call objects,tests/unit/rl/*.c,$(RL_GRADIENT_TEST)) \
	$(LIB)/rl.a $(LIB)/devices.a $(LIB)/common.a
$(UNIT)/rl-gradients: $(call objects,$(RL_GRADIENT_TEST)) $(OBJ)/agents/rl/matrix-checked.o \
	$(LIB)/rl.a $(LIB)/common.a
$(UNIT)/rl $(UNIT)/rl-gradients: LDLIBS += -ljansson

# Debian has neither Gymnasium nor TensorFlow Lite, so the tests that need them use PyPI's.
GYMNASIUM_VENV ?= $(BUILD)/gymnasium

$(GYMNASIUM_VENV)/installed: tests/fixtures/environments/requirements.txt
	/usr/bin/python3 -m venv $(GYMNASIUM_VENV)
	$(GYMNASIUM_VENV)/bin/pip install --quiet --requirement $<
	@touch $@

.PHONY: test-gymnasium
test-gymnasium:
	@packaging/install-packages.sh build test
	@$(MAKE) $(JOBS) all $(GYMNASIUM_VENV)/installed
	@TRIGA_BIN="$(abspath $(BIN))" VIRTUAL_ENV="$(abspath $(GYMNASIUM_VENV))" \
		$(GYMNASIUM_VENV)/bin/python -m pytest --numprocesses=auto tests/e2e/gymnasium_checks.py
$(UNIT)/rl: | $(MOCK_CUDA)
