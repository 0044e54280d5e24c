.PHONY: chaos chaos-short

CHAOS_SEED ?= 1

chaos-short: CHAOS_SIZE := --jobs 600 --faults 24
chaos chaos-short:
	@packaging/install-packages.sh build test
	@$(MAKE) $(JOBS) $(addprefix $(BIN)/,triga trigad triga-agent triga-shepherd)
	@TRIGA_BIN="$(abspath $(BIN))" PYTHONPATH=tests/e2e \
		/usr/bin/python3 tests/chaos/chaos.py --seed $(CHAOS_SEED) $(CHAOS_SIZE)
