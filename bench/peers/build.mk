$(BUILD)/bench/time-connected: $(call objects,bench/peers/time_connected.c) $(LIB)/proto.a \
	$(LIB)/common.a
	$(call step,LINK) $(LINK)
$(BUILD)/bench/time-connected: LDLIBS += -lprotobuf-c -lmbedtls -lmbedx509 -lmbedcrypto

# What keeps Ray offline (isolation.py) is known to hold for this version only.
HYPERQUEUE_VERSION := 0.27.0
RAY_VERSION := 2.54.1
PEERS_VENV := $(BUILD)/hyperqueue-$(HYPERQUEUE_VERSION)-ray-$(RAY_VERSION)
PEERS_PYTHON ?= $(PEERS_VENV)/bin/python

$(PEERS_VENV)/bin/python:
	@packaging/install-packages.sh peers
	/usr/bin/python3 -m venv $(PEERS_VENV)
	$@ -m pip install --quiet hyperqueue==$(HYPERQUEUE_VERSION) ray==$(RAY_VERSION) \
		|| { rm -r $(PEERS_VENV); exit 1; }

RUN_PEERS = $(if $(filter 0,$(shell id -u)),,sudo) $(PEERS_PYTHON) -B

.PHONY: bench-peers bench-live
bench-peers: $(PROGRAMS) $(BUILD)/bench/time-spawns $(BUILD)/bench/time-connected $(PEERS_PYTHON)
	@packaging/install-packages.sh slurm peers
	$(RUN_PEERS) bench/peers/speed.py $(BUILD) docs/peers.svg $(ONLY)

bench-live: $(PROGRAMS) $(PEERS_PYTHON)
	@packaging/install-packages.sh slurm peers
	$(RUN_PEERS) bench/peers/live.py $(BUILD) $(TRACES)/gavel $(addprefix --minutes=,$(MINUTES)) \
		$(addprefix --first=,$(FIRST)) $(if $(ONLY),--only $(ONLY))
