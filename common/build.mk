$(LIB)/common.a: $(call objects,common/*.c)

UNIT_TESTS += $(UNIT)/common
$(UNIT)/common: $(call objects,tests/unit/common/*.c) $(LIB)/common.a
