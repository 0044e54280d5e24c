PROTOS := $(wildcard proto/*.proto)
PROTO_HEADERS := $(PROTOS:%.proto=$(GEN)/%.pb-c.h)

$(GEN)/%.pb-c.c $(GEN)/%.pb-c.h: %.proto
	$(call step,PROTO) protoc-c --c_out=$(GEN) $<

$(OBJ)/%.pb-c.o: $(GEN)/%.pb-c.c
	$(call step,CC) $(COMPILE)

.SECONDARY: $(PROTOS:%.proto=$(GEN)/%.pb-c.c)

# Until an object has been built once, make cannot know that it includes a generated header.
$(call objects,*/*.c */*/*.c tests/unit/*/*.c) $(PROTOS:%.proto=$(OBJ)/%.pb-c.o): | $(PROTO_HEADERS)

$(LIB)/proto.a: $(call objects,proto/*.c) $(PROTOS:%.proto=$(OBJ)/%.pb-c.o)

UNIT_TESTS += $(UNIT)/proto
$(UNIT)/proto: $(call objects,tests/unit/proto/*.c) $(LIB)/proto.a $(LIB)/common.a
$(UNIT)/proto: LDLIBS += -lprotobuf-c
