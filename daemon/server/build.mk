PROGRAMS += $(BIN)/trigad
$(BIN)/trigad: $(call objects,daemon/server/*.c) \
	$(LIB)/core.a $(LIB)/policies.a $(LIB)/db.a $(LIB)/proto.a $(LIB)/common.a
$(BIN)/trigad: LDLIBS += -luv -lnng -lprotobuf-c -lsqlite3 -lmbedcrypto -pthread
