$(LIB)/db.a: $(call objects,db/*.c)
$(OBJ)/db/store.o $(OBJ)/db/metrics.o: $(wildcard db/schema/*.sql)

UNIT_TESTS += $(UNIT)/db
$(UNIT)/db: $(call objects,tests/unit/db/*.c) $(LIB)/db.a $(LIB)/common.a
$(UNIT)/db: LDLIBS += -lsqlite3
