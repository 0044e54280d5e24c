$(LIB)/core.a: $(call objects,daemon/core/*.c)

UNIT_TESTS += $(UNIT)/core
$(UNIT)/core: $(call objects,tests/unit/core/*.c) $(LIB)/core.a $(LIB)/policies.a $(LIB)/common.a

.PHONY: test-random

RANDOM_EVENTS ?= 1000000

test-random:
	@packaging/install-packages.sh build test
	@$(MAKE) $(JOBS) $(UNIT)/core
	@RANDOM_EVENTS=$(RANDOM_EVENTS) $(UNIT)/core --filter 'random/*'
