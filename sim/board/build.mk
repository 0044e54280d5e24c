# A simulated board for each design: $(call simulated_board,NAME,TOP_MODULE,SOURCES).

BOARDS := $(BUILD)/lib/triga
PIC := $(OBJ)/pic

VERILATOR_INCLUDE = $(shell verilator --getenv VERILATOR_ROOT)/include

# The build with sanitizers is also the one that checks the RTL's assertions.
VERILATOR_FLAGS ?= -O3 -fno-dfg --x-assign fast --x-initial unique --output-split 0 $(if $(SANITIZE),--assert)
VERILATED_CXXFLAGS ?= -O1
COMPILE_VERILATED = $(CXX) -std=c++17 $(VERILATED_CXXFLAGS) -fPIC -fvisibility=hidden \
	-DVL_USER_STOP -isystem $(VERILATOR_INCLUDE) -isystem $(VERILATOR_INCLUDE)/vltstd

BOARD_OBJECTS := $(patsubst %.c,$(PIC)/%.o,$(wildcard sim/board/*.c) common/alloc.c common/error.c) \
	$(PIC)/verilated.o $(PIC)/verilated_threads.o

# The programs link their sanitizers statically, so a library cannot share them. The unit tests
# link the same sources with sanitizers.
$(PIC)/%.o: SANITIZERS :=
$(PIC)/%.o: TUNING := -fPIC -fvisibility=hidden
$(PIC)/%.o: %.c
	$(call step,CC) $(COMPILE)

$(PIC)/verilated.o $(PIC)/verilated_threads.o: VERILATED_CXXFLAGS := -O1
$(PIC)/verilated.o $(PIC)/verilated_threads.o: $(PIC)/%.o:
	$(call step,CXX) $(COMPILE_VERILATED) -w -c $(VERILATOR_INCLUDE)/$*.cpp -o $@

# Verilator writes the code that runs in every cycle apart from the code that runs once, which is
# not worth optimising. Each kind is compiled as one file, which saves parsing its headers again.
$(GEN)/board/%/fast.cpp $(GEN)/board/%/slow.cpp:
	$(call step,RTL) rm -f $(@D)/*; \
		verilator --cc $(VERILATOR_FLAGS) --prefix Vdesign --top-module $(TOP) --Mdir $(@D) \
			$(filter %.sv,$^) && cd $(@D) && \
		printf '#include "%s"\n' V*__Slow.cpp > slow.cpp && \
		printf '#include "%s"\n' V*.cpp | grep -v __Slow > fast.cpp

$(PIC)/board/%/slow.o: VERILATED_CXXFLAGS := -O0
$(PIC)/board/%.o: $(GEN)/board/%.cpp
	$(call step,CXX) $(COMPILE_VERILATED) -w -c $< -o $@

$(PIC)/board/%/fabric.o: sim/board/fabric.cpp sim/board/fabric.h $(GEN)/board/%/fast.cpp
	$(call step,CXX) $(COMPILE_VERILATED) -Wall -Wextra $(if $(WERROR),-Werror) -I. \
		-isystem $(GEN)/board/$* -c $< -o $@

define simulated_board
$(GEN)/board/$1/fast.cpp $(GEN)/board/$1/slow.cpp: TOP := $2
$(GEN)/board/$1/fast.cpp $(GEN)/board/$1/slow.cpp: $3
$(BOARDS)/board-$1.so: $(addprefix $(PIC)/board/$1/,fast.o slow.o fabric.o) $(BOARD_OBJECTS)
	$$(call step,LINK) $(CXX) -shared $(LDFLAGS) $$^ -pthread -latomic -o $$@
endef

$(foreach name,$(DESIGNS),$(eval $(call simulated_board,$(name),$(TOP_$(name)),$(SOURCES_$(name)))))

# Those that are built and installed with the programs. A cross build sets this to nothing.
SIMULATED_BOARDS := $(DESIGNS:%=$(BOARDS)/board-%.so)
all test-programs: $(SIMULATED_BOARDS)

.PHONY: test-fpga
test-fpga:
	@packaging/install-packages.sh build test
	@$(MAKE) $(JOBS) all
	@TRIGA_BIN="$(abspath $(BIN))" /usr/bin/python3 -m pytest --numprocesses=auto \
		tests/e2e/fpga_goldens.py

# A design of the tests' own, which copies memory and breaks rules on request.
$(eval $(call simulated_board,copier,copier,tests/mock/copier.sv))

UNIT_TESTS += $(UNIT)/board
$(UNIT)/board: $(call objects,tests/unit/board/*.c sim/board/bus.c sim/board/checker.c) \
	$(LIB)/devices.a $(LIB)/common.a | $(BOARDS)/board-copier.so
