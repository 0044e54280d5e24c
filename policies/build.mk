$(LIB)/policies.a: $(call objects,policies/*.c)

UNIT_TESTS += $(UNIT)/policies
$(UNIT)/policies: $(call objects,tests/unit/policies/*.c) $(LIB)/policies.a $(LIB)/common.a
