BENCH_SOURCES := $(RTL_SOURCES) $(call rtl_sources,tb tb/common tb/axi tb/cnn tb/hdql)
# BENCH=cnn_dot builds only that module's.
BENCHES := $(BUILD)/benches/$(or $(BENCH),all)

RTL_SEED ?= 1
RTL_CYCLES ?= 30000

# Loops stay rolled and the C++ is not optimised, because the build takes longer than the run.
# Widths are left to `make lint-rtl`, since a bench computes in plain integers.
$(BENCHES)/all.cpp: $(BENCH_SOURCES)
	$(call step,RTL) rm -f $(@D)/*; \
		verilator --cc --assert -fno-dfg -fno-expand --unroll-stmts 1 --x-initial unique -Wno-WIDTH \
			$(BENCH:%=-DONLY=tb_%) --output-split 0 --top-module benches --Mdir $(@D) $^ && \
		cd $(@D) && printf '#include "%s"\n' V*.cpp > all.cpp

$(BENCHES)/all.o: VERILATED_CXXFLAGS := -O0
$(BENCHES)/all.o: $(BENCHES)/all.cpp
	$(call step,CXX) $(COMPILE_VERILATED) -w -c $< -o $@

$(BENCHES)/benches: rtl/tb/main.cpp agents/infer/fixed_point.h $(BENCHES)/all.o \
	$(OBJ)/pic/verilated.o $(OBJ)/pic/verilated_threads.o
	$(call step,LINK) $(COMPILE_VERILATED) -Wall -Wextra -I. -isystem $(@D) $(filter-out %.h,$^) \
		-pthread -latomic -o $@

.PHONY: test-rtl test-rtl-mutations

test-rtl:
	@packaging/install-packages.sh build
	@$(MAKE) $(JOBS) $(BENCHES)/benches
	@$(BENCHES)/benches $(RTL_SEED) $(RTL_CYCLES)

# A bench, proof or test that failed anyway would catch every bug.
test-rtl-mutations: test-rtl prove-rtl $(UNIT)/hdql
	@$(UNIT)/hdql
	@/usr/bin/python3 rtl/tb/mutate.py $(BUILD) $(RTL_SOURCES)
