/* The instructions in which a warp's lanes work together. */
#include "tests/mock/cuda/ptx.h"

enum {
    MOST_ROWS = 16,
    COLUMNS = 8,
    MOST_DEPTH = 32,
};

static bool shuffle(const struct ptx_instruction *in, ptx_register *registers)
{
    const int *operands = in->operands;
    if (!HAS(in, bfly) || registers[operands[3]][0] != WARP - 1 ||
        (uint32_t)registers[operands[4]][0] != UINT32_MAX)
        return ptx_fault("only butterfly shuffles of whole warps are known");
    ptx_register result;
    EACH_LANE ()
        result[lane] = registers[operands[1]][(lane ^ registers[operands[2]][lane]) % WARP];
    memcpy(registers[operands[0]], result, sizeof result);
    return true;
}

/* A register of A or B holds 8 rows or columns, 16 deep. Lane 4 * g + t has the bytes 4 * t to
 * 4 * t + 3 of number g. */
static void spread(const uint64_t *fragment, struct ptx_type type, int16_t (*matrix)[MOST_DEPTH],
                   int depth)
{
    EACH_LANE ()
        for (int i = 0; i < 4; i++)
            matrix[lane / 4][depth + lane % 4 * 4 + i] =
                (int16_t)ptx_extend(fragment[lane] >> 8 * i, type);
}

/* D = A * B + C. In m16n8k32, A's registers are the upper rows, the lower rows, and both again for
 * the second half of the depth. Lane 4 * g + t has the columns 2 * t and 2 * t + 1 of C's and D's
 * row g, and then those of row g + 8. */
static bool multiply(const struct ptx_instruction *in, ptx_register *registers)
{
    int halves = HAS(in, m16n8k32) ? 2 : 1;
    const int *d = in->operands;
    const int *a = d + 2 * halves;
    const int *b = a + halves * halves;
    const int *c = b + halves;
    if (c + 2 * halves != d + in->operand_count || in->types[1].bits != 8)
        return ptx_fault("unknown form of mma");

    int16_t rows[MOST_ROWS][MOST_DEPTH] = {0};
    int16_t columns[COLUMNS][MOST_DEPTH] = {0};
    for (int i = 0; i < halves * halves; i++)
        spread(registers[a[i]], in->types[1], rows + i % 2 * 8, i / 2 * 16);
    for (int i = 0; i < halves; i++)
        spread(registers[b[i]], in->types[2], columns, i * 16);

    ptx_register results[4];
    for (int i = 0; i < 2 * halves; i++) {
        EACH_LANE () {
            int32_t sum = 0;
            for (int k = 0; k < MOST_DEPTH; k++)
                sum += rows[i / 2 * 8 + lane / 4][k] * columns[lane % 4 * 2 + i % 2][k];
            results[i][lane] = registers[c[i]][lane] + (uint64_t)sum;
        }
    }
    for (int i = 0; i < 2 * halves; i++)
        memcpy(registers[d[i]], results[i], sizeof results[i]);
    return true;
}

bool ptx_collective(const struct ptx_instruction *in, ptx_register *registers)
{
    return in->op == OP_mma ? multiply(in, registers) : shuffle(in, registers);
}
