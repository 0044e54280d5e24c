/* The instructions in which each lane works on its own registers. */
#include "common/macros.h"
#include "tests/mock/cuda/ptx.h"

#define A ptx_extend(RAW(1), type)
#define B ptx_extend(RAW(2), type)

unsigned ptx_outcomes(const struct ptx_instruction *in)
{
    const uint64_t unordered =
        FLAG(ltu) | FLAG(leu) | FLAG(equ) | FLAG(neu) | FLAG(geu) | FLAG(gtu) | FLAG(nan);
    const uint64_t unequal = FLAG(ne) | FLAG(neu) | FLAG(num);
    const uint64_t at_most = FLAG(le) | FLAG(leu);
    const uint64_t at_least = FLAG(ge) | FLAG(geu);
    const uint64_t holds[] = {
        FLAG(lt) | FLAG(ltu) | FLAG(lo) | at_most | unequal,
        FLAG(eq) | FLAG(equ) | FLAG(num) | at_most | at_least,
        FLAG(gt) | FLAG(gtu) | FLAG(hi) | at_least | unequal,
        unordered,
    };
    unsigned set = 0;
    for (size_t i = 0; i < TG_COUNT(holds); i++)
        set |= (unsigned)((in->flags & holds[i]) != 0) << i;
    return set;
}

static bool is_less(uint64_t a, uint64_t b, struct ptx_type type)
{
    return type.kind == 's' ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t high_product(uint64_t a, uint64_t b, struct ptx_type type)
{
    if (type.bits < 64)
        return a * b >> type.bits;
    if (type.kind == 's')
        return (uint64_t)((__int128)(int64_t)a * (int64_t)b >> 64);
    return (uint64_t)((unsigned __int128)a * b >> 64);
}

static uint64_t quotient(uint64_t a, uint64_t b, struct ptx_type type)
{
    if (b == 0)
        return UINT64_MAX;
    if (type.kind != 's')
        return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t shift_right(uint64_t a, uint32_t bits, struct ptx_type type)
{
    if (type.kind == 's')
        return (uint64_t)((int64_t)a >> TG_MIN(bits, 63U));
    return bits < 64 ? a >> bits : 0;
}

static uint64_t funnel(const struct ptx_instruction *in, uint32_t low, uint32_t high, uint32_t bits)
{
    uint64_t both = (uint64_t)high << 32 | low;
    bits = HAS(in, clamp) ? TG_MIN(bits, 32U) : bits % 32;
    return HAS(in, l) ? both << bits >> 32 : both >> bits;
}

static uint64_t extract(uint64_t a, uint8_t start, uint8_t length, struct ptx_type type)
{
    struct ptx_type field = {type.kind, TG_MIN(length, 64)};
    return length ? ptx_extend(shift_right(a, start, type), field) : 0;
}

static uint64_t insert(uint64_t field, uint64_t into, uint8_t start, uint8_t length)
{
    uint64_t mask = length < 64 ? (UINT64_C(1) << length) - 1 : UINT64_MAX;
    return start < 64 ? (into & ~(mask << start)) | (field & mask) << start : into;
}

static uint32_t permute(uint32_t low, uint32_t high, uint32_t choices)
{
    uint64_t both = (uint64_t)high << 32 | low;
    uint32_t result = 0;
    for (int i = 0; i < 4; i++, choices >>= 4) {
        uint8_t byte = (uint8_t)(both >> 8 * (choices & 7));
        result |= (uint32_t)(choices & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static uint64_t dot(const struct ptx_instruction *in, uint64_t a, uint64_t b)
{
    uint64_t sum = 0;
    for (int bit = 0; bit < 32; bit += 8)
        sum += ptx_extend(a >> bit, (struct ptx_type){in->types[0].kind, 8}) *
               ptx_extend(b >> bit, (struct ptx_type){in->types[1].kind, 8});
    return sum;
}

static uint32_t saturate_byte(uint64_t bits)
{
    return (uint32_t)TG_CLAMP((int32_t)bits, 0, 255);
}

static bool convert(const struct ptx_instruction *in, ptx_register *registers,
                    uint64_t *restrict result)
{
    struct ptx_type to = in->types[0];
    struct ptx_type type = in->types[1];
    if (HAS(in, pack) && to.kind == 'u' && to.bits == 8) {
        GIVE(RAW(3) << 16 | saturate_byte(RAW(1)) << 8 | saturate_byte(RAW(2)));
    }
    if (HAS(in, sat))
        return false;
    if (type.kind == 'f' || to.kind == 'f')
        return ptx_convert_real(in, registers, result);
    GIVE(ptx_extend(A, to));
}

static bool compute_integer(const struct ptx_instruction *in, ptx_register *registers,
                            uint64_t *restrict result)
{
    struct ptx_type type = in->types[0];
    bool is_high = HAS(in, hi);
    unsigned holds = in->op == OP_setp ? ptx_outcomes(in) : 0;
    switch (HAS(in, sat) ? -1 : (int)in->op) {
    case OP_add:
        GIVE(RAW(1) + RAW(2));
    case OP_sub:
        GIVE(RAW(1) - RAW(2));
    case OP_neg:
        GIVE(-RAW(1));
    case OP_abs:
        GIVE((int64_t)A < 0 ? -A : A);
    case OP_mul:
        GIVE(is_high ? high_product(A, B, type) : A * B);
    case OP_mad:
        GIVE((is_high ? high_product(A, B, type) : A * B) + RAW(3));
    case OP_div:
        GIVE(quotient(A, B, type));
    case OP_rem:
        GIVE(A - quotient(A, B, type) * B);
    case OP_min:
        GIVE(is_less(A, B, type) ? A : B);
    case OP_max:
        GIVE(is_less(A, B, type) ? B : A);
    case OP_and:
        GIVE(RAW(1) & RAW(2));
    case OP_or:
        GIVE(RAW(1) | RAW(2));
    case OP_xor:
        GIVE(RAW(1) ^ RAW(2));
    case OP_not:
        GIVE(~RAW(1));
    case OP_shl:
        GIVE((uint32_t)RAW(2) < 64 ? RAW(1) << (uint32_t)RAW(2) : 0);
    case OP_shr:
        GIVE(shift_right(A, (uint32_t)RAW(2), type));
    case OP_shf:
        GIVE(funnel(in, RAW(1), RAW(2), RAW(3)));
    case OP_bfe:
        GIVE(extract(A, RAW(2), RAW(3), type));
    case OP_bfi:
        GIVE(insert(RAW(1), RAW(2), RAW(3), RAW(4)));
    case OP_clz:
        GIVE(A ? __builtin_clzll(A) - (64 - type.bits) : type.bits);
    case OP_popc:
        GIVE(__builtin_popcountll(A));
    case OP_prmt:
        GIVE(permute(RAW(1), RAW(2), RAW(3)));
    case OP_dp4a:
        GIVE(dot(in, RAW(1), RAW(2)) + RAW(3));
    case OP_setp:
        GIVE(holds >> (!is_less(A, B, type) + is_less(B, A, type)));
    }
    return false;
}

static bool compute(const struct ptx_instruction *in, ptx_register *registers,
                    uint64_t *restrict result)
{
    struct ptx_type half = {'b', in->types[0].bits / 2};
    uint64_t window = HAS(in, shared) ? SHARED_WINDOW : 0;
    switch (in->op) {
    case OP_mov:
        if (in->operand_count == 3) {
            GIVE(ptx_extend(RAW(1), half) | RAW(2) << half.bits);
        }
        if (in->operand_count != 2)
            return false;
        GIVE(RAW(1));
    case OP_selp:
        GIVE(RAW(3) & 1 ? RAW(1) : RAW(2));
    case OP_cvta:
        GIVE(HAS(in, to) ? RAW(1) - window : RAW(1) + window);
    case OP_cvt:
        return convert(in, registers, result);
    default:
        return in->types[0].kind == 'f' ? ptx_compute_real(in, registers, result)
                                        : compute_integer(in, registers, result);
    }
}

static void commit(uint64_t *to, const uint64_t *result, uint32_t lanes)
{
    if (lanes == UINT32_MAX)
        memcpy(to, result, sizeof(ptx_register));
    else
        for (; lanes; lanes &= lanes - 1)
            to[__builtin_ctz(lanes)] = result[__builtin_ctz(lanes)];
}

static void unpack(const struct ptx_instruction *in, ptx_register *registers, uint32_t lanes)
{
    int parts = in->operand_count - 1;
    for (int part = 0; part < parts; part++) {
        ptx_register result;
        EACH_LANE ()
            result[lane] = RAW(parts) >> part * in->types[0].bits / parts;
        commit(registers[in->operands[part]], result, lanes);
    }
}

bool ptx_compute(const struct ptx_instruction *in, ptx_register *registers, uint32_t lanes)
{
    ptx_register result;
    if (in->op == OP_mov && in->has_list_first)
        unpack(in, registers, lanes);
    else if (compute(in, registers, result))
        commit(registers[in->operands[0]], result, lanes);
    else
        return ptx_fault("unknown form of an instruction");
    return true;
}
