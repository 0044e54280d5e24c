# `make test-neon` builds inference for 64-bit and 32-bit Arm, and checks it under qemu.

$(BUILD)/tests/check-infer: $(call objects,tests/arm/check_infer.c) \
	$(LIB)/infer.a $(LIB)/devices.a $(LIB)/common.a
	$(call step,LINK) $(LINK)
$(BUILD)/tests/check-infer: LDLIBS += $(INFER_LDLIBS)

EMULATOR_arm64 := qemu-aarch64 -cpu cortex-a53
EMULATOR_armhf := qemu-arm -cpu cortex-a9

.PHONY: test-neon neon-arm64 neon-armhf

test-neon:
	@packaging/install-packages.sh build archives emulator
	@$(MAKE) $(JOBS) neon-arm64 neon-armhf

neon-arm64 neon-armhf: neon-%: $(BUILD)/sysroot/%.ready $(BUILD)/tests/check-infer
	@$(MAKE) $(BUILD)/$*/tests/check-infer $(call cross,$*)
	@tests/arm/infer.sh $(BUILD)/tests/check-infer \
		$(EMULATOR_$*) -L $(BUILD)/sysroot/$* $(BUILD)/$*/tests/check-infer
