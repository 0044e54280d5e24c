# The GPU kernels' long checks: on the mock of the driver, with NVIDIA's assembler, or packed up for
# a machine that has a GPU.

CHECK_CUDA := $(BUILD)/tests/check-cuda
GPU_KIT := $(BUILD)/gpu-kit
INFER_PTX := $(OBJ)/agents/infer/cuda/infer
TRAIN_PTX := $(OBJ)/agents/rl/cuda/train

$(CHECK_CUDA): $(call objects,tests/gpu/check_cuda.c) $(LIB)/infer.a $(LIB)/rl.a $(LIB)/devices.a \
	$(LIB)/common.a
	$(call step,LINK) $(LINK)
$(CHECK_CUDA): LDLIBS += $(INFER_LDLIBS) -ljansson

.PHONY: test-cuda-mock test-training-mock test-ptx gpu-kit

test-cuda-mock: $(CHECK_CUDA) $(MOCK_CUDA)
	for capability in 75 90; do \
		LD_LIBRARY_PATH=$(dir $(MOCK_CUDA)) MOCK_CUDA_CAPABILITY=$$capability \
			tests/gpu/check.sh $(CHECK_CUDA) ../shared/models 500 || exit; \
	done

test-training-mock: export LD_LIBRARY_PATH := $(dir $(MOCK_CUDA))
test-training-mock: $(CHECK_CUDA) $(BIN)/triga-worker $(MOCK_CUDA)
	for capability in 75 90; do MOCK_CUDA_CAPABILITY=$$capability $(CHECK_CUDA) training 25 || exit; done
	$(BIN)/triga-worker train CartPole-v1 --algo ppo --on gpu | grep '^Solved'

test-ptx: $(foreach ptx,$(INFER_PTX) $(TRAIN_PTX),$(ptx).sm_75.ptx $(ptx).sm_80.ptx)
	tests/gpu/assemble.sh $(INFER_PTX).sm_75.ptx $(INFER_PTX).sm_80.ptx
	tests/gpu/assemble.sh $(TRAIN_PTX).sm_75.ptx $(TRAIN_PTX).sm_80.ptx

gpu-kit: $(CHECK_CUDA) $(BIN)/triga-worker
	tests/gpu/pack.sh $(GPU_KIT) ../shared/models $^
