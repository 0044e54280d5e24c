# How things are built. A component's build.mk only names prerequisites:
#
#   $(LIB)/name.a: $(call objects,folder/*.c)
#   $(BIN)/name:   objects, then libraries, those that depend on others first
#   $(UNIT)/name:  the same, for a Criterion program
#
# and adds to PROGRAMS and UNIT_TESTS.
#
#   SANITIZE=1   AddressSanitizer and UndefinedBehaviorSanitizer
#   WERROR=1     warnings are errors

BIN := $(BUILD)/bin
LIB := $(BUILD)/lib
OBJ := $(BUILD)/obj
GEN := $(BUILD)/gen
UNIT := $(BUILD)/unit

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	$(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
# With gcc's two shared run-time libraries, UBSan ignores log_path, on which tests/run.sh relies.
SANITIZER_RUNTIME := $(if $(SANITIZE),$(if $(findstring clang,$(CC)),,-static-libasan -static-libubsan))
PREPROCESS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DTRIGA_VERSION='"$(VERSION)"' \
	-I. -isystem $(GEN) $(CPPFLAGS)

PROGRAMS :=
UNIT_TESTS :=

# The object files of the sources that match the patterns in $1, less those in $2.
objects = $(patsubst %.c,$(OBJ)/%.o,$(filter-out $2,$(wildcard $1)))

# -MD rather than -MMD, because generated headers count as system headers.
COMPILE = $(CC) $(PREPROCESS) $(WARNINGS) $(SANITIZERS) $(CFLAGS) $(TUNING) -MD -MP -c $< -o $@
LINK = $(CC) $(SANITIZERS) $(SANITIZER_RUNTIME) $(CFLAGS) $(LDFLAGS) \
	-Wl,--as-needed $^ $(LDLIBS) -lnettle -lm -o $@

# Prints a short line for each step, or the whole command with V=1.
step = $(if $(V),,@printf '  %-6s %s\n' $1 $@;) mkdir -p $(@D);

PROTOS := $(wildcard proto/*.proto agents/*/*.proto)
PROTO_HEADERS := $(PROTOS:%.proto=$(GEN)/%.pb-c.h)

$(GEN)/%.pb-c.c $(GEN)/%.pb-c.h: %.proto
	$(call step,PROTO) protoc-c --c_out=$(GEN) $<

.SECONDARY: $(PROTO_HEADERS) $(PROTO_HEADERS:.h=.c)

# Until an object has been built once, make cannot know which generated headers it includes.
$(OBJ)/%.o: %.c | $(PROTO_HEADERS)
	$(call step,CC) $(COMPILE)

$(OBJ)/%.pb-c.o: $(GEN)/%.pb-c.c | $(PROTO_HEADERS)
	$(call step,CC) $(COMPILE)

# GPU kernels: NAME.cu becomes NAME.ptx.o, which holds its PTX as a struct cuda_code. A toolkit that
# happens to be installed must not change the result. Floats are not contracted, as on the CPU.
CLANG ?= clang
COMPILE_PTX = $(CLANG) -x cuda --cuda-device-only --cuda-gpu-arch=$1 -nocudainc -nocudalib \
	--cuda-path=/nonexistent -Xclang -target-feature -Xclang +ptx70 -std=c++17 -O3 -ffreestanding \
	-ffp-contract=off -Wall -Wextra -Wshadow $(if $(WERROR),-Werror) -I. -Iagents/devices/cuda_libc \
	-MD -MP -MT $@ -MF $@.d -S $< -o $@

$(OBJ)/%.sm_75.ptx: %.cu
	$(call step,PTX) $(call COMPILE_PTX,sm_75)

$(OBJ)/%.sm_80.ptx: %.cu
	$(call step,PTX) $(call COMPILE_PTX,sm_80)

$(OBJ)/%.ptx.c: $(OBJ)/%.sm_75.ptx $(OBJ)/%.sm_80.ptx
	$(call step,EMBED) { echo '#include "agents/devices/cuda.h"'; \
		echo 'const struct cuda_code $(*F)_code = {'; \
		for file in $^; do sed 's,//.*,,; s/["\\]/\\&/g; s/.*/"&\\n"/' $$file; echo ,; done; \
		echo '};'; } >$@

$(OBJ)/%.ptx.o: $(OBJ)/%.ptx.c
	$(call step,CC) $(COMPILE)

.SECONDARY: $(foreach suffix,sm_75.ptx sm_80.ptx ptx.c,\
	$(patsubst %.cu,$(OBJ)/%.$(suffix),$(wildcard agents/*/*/*.cu)))

$(LIB)/%.a:
	$(call step,AR) rm -f $@; $(AR) rcs $@ $^

$(BIN)/%:
	$(call step,LINK) $(LINK)

.SECONDARY: $(OBJ)/tests/unit/scratch.o
$(UNIT)/%: $(OBJ)/tests/unit/scratch.o
	$(call step,LINK) $(LINK) -lcriterion

.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-print-directory

-include $(shell find $(OBJ) -name '*.d' 2>/dev/null)
