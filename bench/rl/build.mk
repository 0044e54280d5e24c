# `make bench-rl` runs each technique's module, or those named in ONLY. A module that needs more than
# triga-worker lists it in RL_NEEDS_name.

RL_TECHNIQUES = $(or $(ONLY),$(filter-out runner,$(basename $(notdir $(sort $(wildcard bench/rl/*.py))))))

$(BUILD)/bench/time-envs: $(call objects,bench/rl/time_envs.c) $(LIB)/rl.a $(LIB)/common.a
	$(call step,LINK) $(LINK) -ljansson
RL_NEEDS_environments := $(BUILD)/bench/time-envs $(UNIT)/rl
RL_NEEDS_hdql_core := $(BUILD)/lib/triga/board-hdql.so
RL_NEEDS_deployment := all # for the simulated board

RL_NEEDS_fixar := worker-arm64

.PHONY: worker-arm64
worker-arm64:
	@packaging/install-packages.sh build archives emulator
	@$(MAKE) $(BUILD)/sysroot/arm64.ready
	@$(MAKE) $(JOBS) $(BUILD)/arm64/bin/triga-worker $(call cross,arm64)

# PyTorch's build for CPUs comes from conda-forge, since PyPI's brings gigabytes of CUDA with it.
SB3_PYTHON ?= $(BUILD)/stable-baselines3/bin/python
RL_NEEDS_baseline := $(SB3_PYTHON)

$(BUILD)/stable-baselines3/bin/python:
	micromamba create -y -p $(abspath $(BUILD)/stable-baselines3) -c conda-forge python=3.12 pip \
		pytorch-cpu=2.13.0
	$@ -m pip install --quiet stable-baselines3==2.7.1 gymnasium==1.2.3 || \
		{ rm -r $(dir $(@D)); exit 1; }

.PHONY: bench-rl
bench-rl: $(BIN)/triga-worker $(foreach name,$(RL_TECHNIQUES),$(RL_NEEDS_$(name)))
	SB3_PYTHON=$(SB3_PYTHON) /usr/bin/python3 -B bench/rl/runner.py $(BUILD) $(RL_TECHNIQUES)
