$(LIB)/proto.a: $(call objects,proto/*.c) \
	$(patsubst %.proto,$(OBJ)/%.pb-c.o,$(wildcard proto/*.proto))

UNIT_TESTS += $(UNIT)/proto
$(UNIT)/proto: $(call objects,tests/unit/proto/*.c) $(LIB)/proto.a $(LIB)/common.a
$(UNIT)/proto: LDLIBS += -lprotobuf-c
