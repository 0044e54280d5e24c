# PyTorch's build for CPUs comes from conda-forge, since PyPI's brings gigabytes of CUDA with it.
# Set TORCH_PREFIX to use an environment that has torchrun already.

TORCH_VERSION := 2.13.0
TORCH_PREFIX ?= $(BUILD)/pytorch-$(TORCH_VERSION)

.PHONY: test-torchrun

$(TORCH_PREFIX)/bin/torchrun:
	micromamba create -y -p $(abspath $(TORCH_PREFIX)) -c conda-forge python=3.12 \
		pytorch-cpu=$(TORCH_VERSION)

test-torchrun: $(TORCH_PREFIX)/bin/torchrun
	@packaging/install-packages.sh build test
	@$(MAKE) $(JOBS) all
	@TRIGA_BIN="$(abspath $(BIN))" TORCH_PREFIX="$(TORCH_PREFIX)" \
		/usr/bin/python3 -B -m pytest -s tests/torch/real_*.py
