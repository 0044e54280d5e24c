# The shipped dispatch policy, and its comparison with the baselines. TRACES is a folder with the
# public traces that docs/scheduling.md names. Those that are not listed here are the test set.
TRACES ?= ../shared/traces
TRAINING_TRACES = $(patsubst %,$(TRACES)/gavel/msr/%.trace.gz,0e4a51 103959 11cb48 6c71a0 7f04ca) \
	$(TRACES)/helios-venus/cluster_log.csv.gz
SEEDED_POLICIES := $(patsubst %,$(BUILD)/policies/seed-%.policy,1 2 3)

$(BUILD)/policies/seed-%.policy: $(BIN)/triga-sim
	$(call step,TRAIN) $< train $(TRAINING_TRACES) --seed $* --out $@

.PHONY: shipped-policy bench-dispatch
shipped-policy: $(BUILD)/policies/seed-3.policy
	cp $< policies/rl/shipped.policy

bench-dispatch: $(SEEDED_POLICIES)
	python3 bench/dispatch.py $(BIN)/triga-sim $(TRACES) $^
