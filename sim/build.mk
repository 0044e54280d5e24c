$(LIB)/sim.a: $(call objects,sim/*.c sim/readers/*.c sim/train/*.c,sim/main.c)

SIM_LIBRARIES := $(LIB)/sim.a $(LIB)/core.a $(LIB)/policies.a $(LIB)/db.a $(LIB)/common.a
SIM_LDLIBS = -lxgboost -lcsv -lz -ljansson -lsqlite3

PROGRAMS += $(BIN)/triga-sim
$(BIN)/triga-sim: $(OBJ)/sim/main.o $(SIM_LIBRARIES)
$(BIN)/triga-sim: LDLIBS += $(SIM_LDLIBS)

UNIT_TESTS += $(UNIT)/sim
$(UNIT)/sim: $(call objects,tests/unit/sim/*.c) $(SIM_LIBRARIES)
$(UNIT)/sim: LDLIBS += $(SIM_LDLIBS)
