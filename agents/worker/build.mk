WORKER_OBJECTS := $(call objects,agents/worker/*.c)

PROGRAMS += $(BIN)/triga-worker
$(BIN)/triga-worker: $(WORKER_OBJECTS) $(LIB)/infer.a $(LIB)/rl.a $(LIB)/proto.a $(LIB)/common.a
$(BIN)/triga-worker: LDLIBS += $(INFER_LDLIBS) -lprotobuf-c -ljansson -lmbedcrypto

$(WORKER_OBJECTS): | $(PROTO_HEADERS)
