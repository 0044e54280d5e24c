$(LIB)/policies.a: $(call objects,policies/*.c policies/*/*.c)
$(OBJ)/policies/rl/file.o: policies/rl/shipped.policy

UNIT_TESTS += $(UNIT)/policies
$(UNIT)/policies: $(call objects,tests/unit/policies/*.c) $(LIB)/policies.a $(LIB)/common.a
$(UNIT)/policies: LDLIBS += -lxgboost -ljansson
