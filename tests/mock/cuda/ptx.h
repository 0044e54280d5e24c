/* ptx.h - an interpreter for the PTX that clang makes of triga's kernels, after NVIDIA's "Parallel
 * Thread Execution ISA". It runs a warp at a time, and refuses what it does not know.
 *
 * It is stricter than a GPU. A launch fails if it reaches outside an allocation, is misaligned,
 * reads what was never written, reads through the read-only cache what it wrote itself, races on
 * shared memory, or comes to a barrier, shuffle or mma without the whole warp. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/array.h"

enum {
    WARP = 32,
    MOST_WARPS = 32,
    MOST_OPERANDS = 14,
    MOST_PARAMETERS = 16,
    PARAMETER_BYTES = 4096,
    SHARED_BYTES = 48 * 1024,
    DYNAMIC_SHARED = SHARED_BYTES, /* where the shared memory that a launch asks for starts */
    SHARED_ADDRESSES = 2 * SHARED_BYTES,
};

#define SHARED_WINDOW (UINT64_C(1) << 24) /* where generic addresses find shared memory */

#define EACH_LANE() for (int lane = 0; lane < WARP; lane++)

/* clang-format off */
#define PTX_OPS(X) \
    X(abs) X(add) X(and) X(bar) X(bfe) X(bfi) X(bra) X(clz) X(cvt) X(cvta) X(div) X(dp4a) X(fma) \
    X(ld) X(mad) X(max) X(min) X(mma) X(mov) X(mul) X(neg) X(not) X(or) X(popc) X(prmt) X(rcp) \
    X(rem) X(ret) X(selp) X(setp) X(shf) X(shfl) X(shl) X(shr) X(sqrt) X(st) X(sub) X(xor)

#define PTX_FLAGS(X) \
    X(aligned) X(bfly) X(clamp) X(col) X(eq) X(equ) X(ge) X(geu) X(global) X(gt) X(gtu) X(hi) X(l) \
    X(le) X(leu) X(lo) X(lt) X(ltu) X(m16n8k32) X(m8n8k16) X(nan) X(nc) X(ne) X(neu) X(num) \
    X(pack) X(param) X(r) X(rmi) X(rn) X(rni) X(row) X(rpi) X(rzi) X(sat) X(shared) X(sync) X(to) \
    X(uni) X(v2) X(v4) X(wide) X(wrap) X(NaN)
/* clang-format on */

#define AS_OP(name) OP_##name,
#define AS_FLAG(name) FLAG_##name,
#define FLAG(name) (UINT64_C(1) << FLAG_##name)
#define HAS(instruction, name) (((instruction)->flags & FLAG(name)) != 0)

enum ptx_op {
    PTX_OPS(AS_OP)
};

enum ptx_flag {
    PTX_FLAGS(AS_FLAG)
};

struct ptx_type {
    char kind; /* 'b', 'u', 's' or 'f' */
    uint8_t bits;
};

/* Numbers and special registers are registers too, so every operand is one. These come first. */
enum {
    REGISTER_TID,
    REGISTER_NTID = REGISTER_TID + 3,
    REGISTER_CTAID = REGISTER_NTID + 3,
    REGISTER_NCTAID = REGISTER_CTAID + 3,
    REGISTER_SINK = REGISTER_NCTAID + 3,
};

struct ptx_instruction {
    enum ptx_op op;
    uint64_t flags;
    struct ptx_type types[4];
    int guard; /* a predicate's register, or 0 */
    bool is_negated;
    bool has_list_first; /* The first operand is in braces. */
    int operand_count;
    int operands[MOST_OPERANDS]; /* with lists flattened */
    int64_t offset;              /* of an address, or the target of a branch */
    const char *text;
};

struct ptx_constant {
    int place;
    uint64_t value;
};

/* Only an operation's type says how many of a register's bits count. */
typedef uint64_t ptx_register[WARP];

struct cuda_function {
    const char *name;
    TG_ARRAY(struct ptx_instruction) code;
    TG_ARRAY(struct ptx_constant) constants;
    int register_count;
    int parameter_count;
    size_t parameter_starts[MOST_PARAMETERS];
    size_t parameter_sizes[MOST_PARAMETERS];
    size_t parameter_bytes;
    size_t shared_bytes;
    unsigned most_threads;
    ptx_register *registers[MOST_WARPS]; /* made when they are first needed */
};

struct cuda_module {
    char *image;
    char *text; /* a copy, cut up */
    int target; /* 75 for sm_75 */
    TG_ARRAY(struct cuda_function) functions;
};

struct ptx_launch {
    struct cuda_function *function;
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    uint8_t parameters[PARAMETER_BYTES];
};

/* driver.c. The first fault is kept, and every later call of the driver fails. */
bool ptx_fault(const char *format, ...) TG_PRINTF(1, 2); /* Returns false. */

/* parse.c */
bool ptx_parse(struct cuda_module *module, const char *text);

/* run.c */
bool ptx_run(const struct ptx_launch *launch);

/* compute.c, real.c and collective.c */
extern uint32_t ptx_fusing_error; /* the bits to flip in each fma of floats */
bool ptx_compute(const struct ptx_instruction *in, ptx_register *registers, uint32_t lanes);
bool ptx_compute_real(const struct ptx_instruction *in, ptx_register *registers,
                      uint64_t *restrict result);
bool ptx_convert_real(const struct ptx_instruction *in, ptx_register *registers,
                      uint64_t *restrict result);
bool ptx_collective(const struct ptx_instruction *in, ptx_register *registers);

/* Bit 0 is set if a comparison holds for a < b, 1 for a == b, 2 for a > b, 3 for no order. */
unsigned ptx_outcomes(const struct ptx_instruction *in);

/* Lanes that are not active are computed too, so nothing here may trap. */
#define GIVE(expression)                       \
    EACH_LANE ()                               \
        result[lane] = (uint64_t)(expression); \
    return true

#define RAW(operand) registers[in->operands[operand]][lane]

/* memory.c */
uint64_t memory_allocate(size_t size);
bool memory_release(uint64_t address);
size_t memory_in_use(void);
bool memory_copy(uint64_t address, void *host, size_t size, bool writes);
void memory_begin_launch(const struct ptx_launch *launch);
void memory_begin_block(void);
void memory_pass_barrier(void);
bool memory_access(const struct ptx_instruction *in, ptx_register *registers, uint32_t lanes,
                   int warp);

/* The value that a register's bits have in a type, in 64 bits. */
static inline uint64_t ptx_extend(uint64_t bits, struct ptx_type type)
{
    uint64_t sign = (uint64_t)(type.kind == 's') << (type.bits - 1);
    return ((bits & UINT64_MAX >> (64 - type.bits)) ^ sign) - sign;
}
