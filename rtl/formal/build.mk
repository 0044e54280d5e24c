# A module that ends with `ifdef FORMAL is proved.
PROVED := $(basename $(notdir $(shell grep -l '^`ifdef FORMAL' $(filter-out %_pkg.sv,$(RTL_SOURCES)))))
PROOFS := $(BUILD)/proofs

# Shallow, so that a short trace fills it.
$(PROOFS)/stream_fifo.proved: PREPARE := chparam -set Depth 4 stream_fifo
# The ports have their own proofs. What is left to prove of them here is what they assume.
$(PROOFS)/axi_masters.proved: PREPARE := hierarchy -top axi_masters; chformal -assert -remove A:top %n

$(PROOFS)/%.proved: $(RTL_SOURCES) $(wildcard rtl/formal/*)
	$(call step,PROVE) rtl/formal/prove.sh $(@D) $* '$(PREPARE)' $(RTL_SOURCES) && touch $@

.PHONY: prove-rtl proofs

prove-rtl:
	@packaging/install-packages.sh prove
	@$(MAKE) $(JOBS) --keep-going proofs

proofs: $(PROVED:%=$(PROOFS)/%.proved)
