$(LIB)/core.a: $(call objects,daemon/core/*.c)

UNIT_TESTS += $(UNIT)/core
$(UNIT)/core: $(call objects,tests/unit/core/*.c) $(LIB)/core.a $(LIB)/policies.a $(LIB)/common.a
$(UNIT)/core: LDLIBS += -lmbedcrypto
