# Each component describes its libraries, programs and unit tests in its own build.mk;
# mk/rules.mk says how they are built.

VERSION := 0.1.0
BUILD ?= build

.DEFAULT_GOAL := all

include mk/rules.mk
include $(sort $(wildcard */build.mk */*/build.mk))

.PHONY: all clean

all: $(PROGRAMS)

clean:
	rm -rf $(BUILD)
