$(BUILD)/bench/time-spawns: $(call objects,bench/time_spawns.c) $(LIB)/common.a
	$(call step,LINK) $(LINK)

.PHONY: bench
bench: $(PROGRAMS) $(BUILD)/bench/time-spawns
	python3 bench/overhead.py $(BUILD)

.PHONY: bench-replay
bench-replay: $(PROGRAMS)
	python3 bench/replay_agreement.py $(BUILD)

$(BUILD)/bench/time-infer: $(call objects,bench/time_infer.c) $(LIB)/infer.a $(LIB)/common.a
	$(call step,LINK) $(LINK)
$(BUILD)/bench/time-infer: LDLIBS += $(INFER_LDLIBS) -lmbedcrypto
