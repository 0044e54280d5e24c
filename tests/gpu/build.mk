# The GPU back end's long checks: on the mock of the driver, with NVIDIA's assembler, or packed up for
# a machine that has a GPU.

CHECK_CUDA := $(BUILD)/tests/check-cuda
GPU_KIT := $(BUILD)/gpu-kit
INFER_PTX := $(OBJ)/agents/infer/cuda/infer

$(CHECK_CUDA): $(call objects,tests/gpu/check_cuda.c) $(LIB)/infer.a $(LIB)/devices.a $(LIB)/common.a
	$(call step,LINK) $(LINK)
$(CHECK_CUDA): LDLIBS += $(INFER_LDLIBS)

.PHONY: test-cuda-mock test-ptx gpu-kit

test-cuda-mock: $(CHECK_CUDA) $(MOCK_CUDA)
	for capability in 75 90; do \
		LD_LIBRARY_PATH=$(dir $(MOCK_CUDA)) MOCK_CUDA_CAPABILITY=$$capability \
			tests/gpu/check.sh $(CHECK_CUDA) ../shared/models 500 || exit; \
	done

test-ptx: $(INFER_PTX).sm_75.ptx $(INFER_PTX).sm_80.ptx
	tests/gpu/assemble.sh $^

gpu-kit: $(CHECK_CUDA) $(BIN)/triga-worker
	tests/gpu/pack.sh $(GPU_KIT) ../shared/models $^
