# `make bench-rl` runs each technique's module, or those named in ONLY. A module that needs more than
# triga-worker lists it in RL_NEEDS_name.

RL_TECHNIQUES = $(or $(ONLY),$(filter-out runner,$(basename $(notdir $(sort $(wildcard bench/rl/*.py))))))

.PHONY: bench-rl
bench-rl: $(BIN)/triga-worker $(foreach name,$(RL_TECHNIQUES),$(RL_NEEDS_$(name)))
	/usr/bin/python3 -B bench/rl/runner.py $(BUILD) $(RL_TECHNIQUES)
