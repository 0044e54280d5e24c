$(LIB)/node.a: $(call objects,agents/node/*.c,agents/node/main.c) \
	$(OBJ)/agents/node/shepherd.pb-c.o
$(LIB)/shepherd.a: $(call objects,agents/node/shepherd/*.c,agents/node/shepherd/main.c)

PROGRAMS += $(BIN)/triga-agent $(BIN)/triga-shepherd

$(BIN)/triga-agent: $(OBJ)/agents/node/main.o $(LIB)/node.a $(LIB)/devices.a $(LIB)/proto.a \
	$(LIB)/common.a
$(BIN)/triga-agent: LDLIBS += -luv -lnng -lprotobuf-c -lhwloc -lyaml -lsystemd -lmbedtls -lmbedx509 -lmbedcrypto -pthread

$(BIN)/triga-shepherd: $(OBJ)/agents/node/shepherd/main.o $(LIB)/shepherd.a $(LIB)/node.a \
	$(LIB)/proto.a $(LIB)/common.a
$(BIN)/triga-shepherd: LDLIBS += -lprotobuf-c

UNIT_TESTS += $(UNIT)/node
$(UNIT)/node: $(call objects,tests/unit/node/*.c) $(LIB)/shepherd.a $(LIB)/node.a \
	$(LIB)/devices.a $(LIB)/proto.a $(LIB)/common.a
$(UNIT)/node: LDLIBS += -lprotobuf-c -lmbedtls -lmbedx509 -lmbedcrypto -pthread
