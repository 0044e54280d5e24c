SWARMS := $(BUILD)/bench/swarm-nodes $(BUILD)/bench/swarm-users

$(SWARMS): $(BUILD)/bench/swarm-%: $(OBJ)/bench/scale/%.o $(OBJ)/bench/scale/remote.o \
	$(LIB)/proto.a $(LIB)/common.a
	$(call step,LINK) $(LINK)
$(SWARMS): LDLIBS += -luv -lnng -lprotobuf-c -lmbedtls -lmbedx509 -lmbedcrypto -pthread

.PHONY: bench-scale
bench-scale: $(PROGRAMS) $(SWARMS)
	python3 -B bench/scale/scale.py $(BUILD) $(ONLY)
