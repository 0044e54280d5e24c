$(LIB)/devices.a: $(call objects,agents/devices/*.c agents/devices/*/*.c)

test-programs: $(BUILD)/mock/libnvidia-ml.so.1
$(BUILD)/mock/libnvidia-ml.so.1: tests/mock/nvml.c agents/devices/nvml.h
	$(call step,CC) $(CC) $(PREPROCESS) $(WARNINGS) $(CFLAGS) -shared -fPIC $< -ljansson -o $@

# glibc declares that poll() only writes to its array, so gcc takes what this reads for unset.
test-programs: $(BUILD)/mock/zynq.so
$(BUILD)/mock/zynq.so: tests/mock/zynq.c
	$(call step,CC) $(CC) $(PREPROCESS) $(WARNINGS) $(CFLAGS) -U_FORTIFY_SOURCE \
		-Wno-uninitialized -shared -fPIC $< -o $@

# In a folder of its own, so that a test can have GPUs without CUDA.
MOCK_CUDA := $(BUILD)/mock/cuda/libcuda.so.1
test-programs: $(MOCK_CUDA)
$(MOCK_CUDA): $(wildcard tests/mock/cuda/*) agents/devices/cuda.h
	$(call step,CC) $(CC) $(PREPROCESS) $(WARNINGS) $(CFLAGS) -O3 -ffp-contract=off -shared -fPIC \
		-Wl,-soname,$(@F) -Wl,-Bsymbolic $(filter %.c,$^) -lm -o $@
