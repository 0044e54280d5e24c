$(LIB)/cli.a: $(call objects,cli/*.c cli/commands/*.c cli/top/*.c,cli/main.c cli/lookup.c)

# A short job costs little more than starting triga does, and most of a start is the dynamic
# loader. The sanitizers need a shared C library; so may a distribution, with CLI_LINKAGE= .
CLI_LINKAGE ?= $(if $(SANITIZE),,-static)

PROGRAMS += $(BIN)/triga
$(BIN)/triga: $(OBJ)/cli/main.o $(OBJ)/cli/lookup.o $(LIB)/cli.a $(LIB)/proto.a $(LIB)/common.a
$(BIN)/triga: LDLIBS += $(CLI_LINKAGE) -pthread -l:libprotobuf-c.a -l:libjansson.a -l:libyaml.a \
	-l:libmbedtls.a -l:libmbedx509.a -l:libmbedcrypto.a -l:libncursesw.a -l:libtinfo.a

UNIT_TESTS += $(UNIT)/cli
$(UNIT)/cli: $(call objects,tests/unit/cli/*.c) $(LIB)/cli.a $(LIB)/proto.a $(LIB)/common.a
$(UNIT)/cli: LDLIBS += -lprotobuf-c -ljansson -lmbedtls -lmbedx509 -lmbedcrypto
