#include "agents/infer/lifted.h"

#include "agents/infer/reference/reference.h"

void infer_convert(const struct infer_tensor *tensor, void *to, const void *from)
{
    size_t size = infer_tensor_bytes(tensor);
    uint8_t lift = (uint8_t)infer_lift(tensor);
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[i] ^ lift;
}

void infer_tabulate(const struct infer_node *node, void *table)
{
    struct infer_tensor input = *node->inputs[0];
    struct infer_tensor output = *node->output;
    input.shape = output.shape = (struct infer_shape){1, {INFER_LEVELS}};
    struct infer_node small = *node;
    small.inputs = (const struct infer_tensor *[]){&input};
    small.output = &output;

    uint8_t stored[INFER_LEVELS];
    for (int32_t level = 0; level < INFER_LEVELS; level++)
        stored[level] = (uint8_t)(level ^ infer_lift(&input));
    reference_run_node(&small, (const void *[]){stored}, table);
    infer_convert(&output, table, table);
}

bool infer_keeps_bytes(const struct infer_node *node)
{
    if (node->op != INFER_REQUANTIZE && node->op != INFER_LOOKUP)
        return node->op == INFER_RESHAPE;
    if (!infer_type_is_byte(node->output->type))
        return false;
    uint8_t table[INFER_LEVELS];
    infer_tabulate(node, table);
    for (int level = 0; level < INFER_LEVELS; level++)
        if (table[level] != level)
            return false;
    return true;
}
