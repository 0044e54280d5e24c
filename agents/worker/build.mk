PROGRAMS += $(BIN)/triga-worker
$(BIN)/triga-worker: $(call objects,agents/worker/*.c) \
	$(LIB)/infer.a $(LIB)/rl.a $(LIB)/devices.a $(LIB)/proto.a $(LIB)/common.a
$(BIN)/triga-worker: LDLIBS += $(INFER_LDLIBS) -lprotobuf-c -ljansson -pthread

