PROGRAMS += $(BIN)/trigad
$(BIN)/trigad: $(call objects,daemon/server/*.c daemon/server/*/*.c) \
	$(LIB)/core.a $(LIB)/policies.a $(LIB)/db.a $(LIB)/proto.a $(LIB)/common.a
$(BIN)/trigad: LDLIBS += -luv -lnng -lprotobuf-c -lsqlite3 -ljansson -lyaml -lsystemd -lmbedtls -lmbedx509 -lmbedcrypto -pthread

UNIT_TESTS += $(UNIT)/server
$(UNIT)/server: $(call objects,tests/unit/server/*.c daemon/server/child.c) $(LIB)/common.a
$(UNIT)/server: LDLIBS += -luv
