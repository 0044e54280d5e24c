$(LIB)/devices.a: $(call objects,agents/devices/*.c agents/devices/*/*.c)

test-programs: $(BUILD)/mock/libnvidia-ml.so.1
$(BUILD)/mock/libnvidia-ml.so.1: tests/mock/nvml.c agents/devices/nvml.h
	$(call step,CC) $(CC) $(PREPROCESS) $(WARNINGS) $(CFLAGS) -shared -fPIC $< -ljansson -o $@
