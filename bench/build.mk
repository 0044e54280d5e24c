$(BUILD)/bench/time-spawns: $(call objects,bench/time_spawns.c) $(LIB)/common.a
	$(call step,LINK) $(LINK)

# One at a time, whatever -j says, and a missed target does not stop the rest.
.PHONY: bench bench-overhead
bench: $(PROGRAMS)
	@$(MAKE) -j1 --keep-going bench-overhead bench-peers bench-scale

bench-overhead: $(PROGRAMS) $(BUILD)/bench/time-spawns
	python3 bench/overhead.py $(BUILD)

.PHONY: bench-replay
bench-replay: $(PROGRAMS)
	python3 bench/replay_agreement.py $(BUILD)

$(BUILD)/bench/time-infer: $(call objects,bench/time_infer.c) $(LIB)/infer.a $(LIB)/devices.a $(LIB)/common.a
	$(call step,LINK) $(LINK)
$(BUILD)/bench/time-infer: LDLIBS += $(INFER_LDLIBS)

LITERT_VERSION := 2.4.1
LITERT_PYTHON ?= $(BUILD)/litert-$(LITERT_VERSION)/bin/python

$(BUILD)/litert-$(LITERT_VERSION)/bin/python:
	/usr/bin/python3 -m venv $(BUILD)/litert-$(LITERT_VERSION)
	$@ -m pip install --quiet ai-edge-litert==$(LITERT_VERSION) || { rm -r $(dir $(@D)); exit 1; }

.PHONY: bench-infer
bench-infer: $(BUILD)/bench/time-infer $(LITERT_PYTHON)
	python3 bench/infer.py $^ ../shared

JOB_MODEL ?= ../shared/models/mobilenet_v2_1.0_224_quant.tflite
JOB_PHOTOS ?= ../shared/images

.PHONY: bench-infer-job bench-infer-one
bench-infer-job: $(PROGRAMS)
	@packaging/install-packages.sh bench
	python3 bench/infer_job.py throughput $(BUILD) $(JOB_MODEL) $(JOB_PHOTOS)

bench-infer-one: $(PROGRAMS) $(BUILD)/bench/time-spawns
	python3 bench/infer_job.py latency $(BUILD) $(JOB_MODEL) $(JOB_PHOTOS)

$(BUILD)/bench/sharing: $(call objects,bench/sharing.c) $(LIB)/core.a $(LIB)/policies.a $(LIB)/common.a
	$(call step,LINK) $(LINK)

.PHONY: bench-sharing
bench-sharing: $(BUILD)/bench/sharing
	$<

.PHONY: bench-objectives
bench-objectives: $(BIN)/triga-sim
	python3 bench/objectives.py $< $(TRACES) docs/energy.svg $(ONLY)
