# `make bench-rl` runs each technique's module, or those named in ONLY. A module that needs more than
# triga-worker lists it in RL_NEEDS_name.

RL_TECHNIQUES = $(or $(ONLY),$(filter-out runner,$(basename $(notdir $(sort $(wildcard bench/rl/*.py))))))

$(BUILD)/bench/time-envs: $(call objects,bench/rl/time_envs.c) $(LIB)/rl.a $(LIB)/common.a
	$(call step,LINK) $(LINK) -ljansson
RL_NEEDS_environments := $(BUILD)/bench/time-envs $(UNIT)/rl

.PHONY: bench-rl
bench-rl: $(BIN)/triga-worker $(foreach name,$(RL_TECHNIQUES),$(RL_NEEDS_$(name)))
	/usr/bin/python3 -B bench/rl/runner.py $(BUILD) $(RL_TECHNIQUES)
