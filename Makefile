# Each component describes its libraries, programs and unit tests in its own build.mk;
# mk/rules.mk says how they are built.
#
# `make demo` must work on a machine that has only make, so nothing that is evaluated while these
# files are read may need a compiler or a library.

VERSION := 0.1.0
BUILD ?= build

.DEFAULT_GOAL := all

include mk/rules.mk
include $(sort $(wildcard */build.mk */*/build.mk))
include mk/install.mk mk/packages.mk mk/lint.mk

.PHONY: all test-programs demo test test-slurm test-fresh-machine clean help

# These install packages and then build in a second make, which uses every core unless -j says
# otherwise. Two of them must not run side by side.
ifneq ($(filter demo test test-% prove-rtl lint format fuzz chaos chaos-short deb archives,$(filter-out test-programs,$(MAKECMDGOALS))),)
.NOTPARALLEL:
endif
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

all: $(PROGRAMS)

test-programs: $(PROGRAMS) $(UNIT_TESTS)

demo:
	@packaging/install-packages.sh build
	@$(MAKE) $(JOBS) all
	@TRIGA_BIN="$(abspath $(BIN))" examples/demo.sh

test:
	@packaging/install-packages.sh build test
	@$(MAKE) $(JOBS) test-programs
	@TRIGA_BIN="$(abspath $(BIN))" tests/run.sh $(UNIT_TESTS)

test-slurm:
	@packaging/install-packages.sh build test slurm
	@$(MAKE) $(JOBS) all
	@TRIGA_BIN="$(abspath $(BIN))" tests/slurm/run.sh

test-fresh-machine:
	@tests/fresh-machine.sh

clean:
	rm -rf $(BUILD)

help:
	@echo 'make                      build the programs in $(BIN)'
	@echo 'make demo                 install missing packages, build, and run jobs on a private cluster'
	@echo 'make test                 install missing packages, build, and run every test'
	@echo 'make test-random          a million random events through the core, under each policy'
	@echo 'make fuzz, fuzz-long      fuzz every parser, briefly or for FUZZ_SECONDS each'
	@echo 'make chaos, chaos-short   run jobs on three hosts through faults; needs root'
	@echo 'make shipped-policy       train the dispatch policy again, on the traces in TRACES'
	@echo 'make bench                overhead, speed against HyperQueue, Ray and Slurm, and scale; needs root'
	@echo 'make bench-overhead       the first of those alone; bench-peers is the second'
	@echo 'make bench-live           replay GPU traces under triga and those three, for MINUTES; needs root'
	@echo 'make bench-dispatch       train it with three seeds, and compare it with every baseline'
	@echo 'make bench-scale          one daemon under 1,000 nodes and a million jobs; ONLY=MEASURE'
	@echo 'make bench-infer-job      10,000 photos through a cluster, against the bare worker'
	@echo 'make bench-infer-one      what a cluster adds to one photo'
	@echo 'make bench-objectives     replay preemption, deadlines, energy and packing'
	@echo 'make bench-replay         a live run against its replay in the simulator'
	@echo 'make bench-sharing        what limits and fair share cost the scheduler'
	@echo 'make bench-rl             each technique of training against its target; ONLY=NAME picks one'
	@echo 'make bench-infer          inference on the CPU, against TensorFlow Lite with XNNPACK'
	@echo 'make bench-dashboard      each page with a million jobs, and what an open one costs the daemon'
	@echo 'make synth, bench-fpga    the CNN core: its resources in Yosys, or those and its cycles'
	@echo 'make synth DESIGN=hdql    the resources of the HDQL core'
	@echo 'make install, uninstall   in PREFIX ($(PREFIX)), below DESTDIR'
	@echo 'make deb, archives        Debian packages, or archives for any Linux, in $(DIST)'
	@echo 'make lint, format         check the sources, or lay them out'
	@echo 'make test-operators       compare every operator with TensorFlow Lite, from PyPI'
	@echo 'make test-onnx            run .onnx models through ONNX Runtime, from PyPI'
	@echo 'make test-gymnasium       train in Gymnasium, and load policies in TensorFlow Lite, from PyPI'
	@echo 'make test-dashboard       every page in Chromium, and /metrics with a real Prometheus'
	@echo 'make test-core-long       many random layers and HDQL models through the RTL of the cores'
	@echo 'make test-fpga            every golden model on the simulated board, also with stalls'
	@echo 'make test-rtl, prove-rtl  a bench for each module of the FPGA core, or the proofs of its buses'
	@echo 'make test-rtl-mutations   plant bugs in the core, which those two must catch'
	@echo 'make test-cocotb          the core against the AXI models of cocotbext-axi, from PyPI'
	@echo 'make bitstream, overlay   the DESIGN for a board of PART ($(PART)); the first needs Vivado'
	@echo 'make test-slurm           install Slurm, and run jobs through a private one; needs root'
	@echo 'make test-torchrun        install PyTorch with micromamba, and train on two hosts; needs root'
	@echo 'make test-fresh-machine   the demo and the tests on a bare Debian 12; needs root'
	@echo 'make test-debs            the packages, under systemd in a container; needs root'
	@echo 'make test-archives        the archives, those for Arm under qemu'
	@echo 'make test-neon            inference on 64-bit and 32-bit Arm, under qemu'
	@echo 'make test-cuda-mock       every golden through the GPU kernels, on a simulated GPU'
	@echo 'make test-training-mock   PPO on that simulated GPU: against the CPU, and until CartPole is solved'
	@echo 'make test-ptx             compile the GPU kernels with ptxas, from the CUDA toolkit'
	@echo 'make gpu-kit              a folder that checks and times them on a machine with a GPU'
	@echo 'make test-install         the examples of README.md, from an installed clone'
	@echo 'make clean                remove $(BUILD)'
	@echo
	@echo 'Options: BUILD=FOLDER, V=1 (show commands), WERROR=1, SANITIZE=1 (ASan and UBSan)'
