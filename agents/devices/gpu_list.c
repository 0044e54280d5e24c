#include "agents/devices/gpu_list.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "agents/devices/gpu_filter.h"
#include "common/macros.h"

enum {
    FOREIGN_STEPS = 64 /* in a GPU's memory */
};

const struct gpu *gpu_list_find(const struct gpu_list *list, const char *name)
{
    TG_FOREACH (gpu, &list->gpus)
        if (strcmp(gpu->name, name) == 0)
            return gpu;
    return NULL;
}

static bool is_taken(const struct gpu_list *list, uint32_t number)
{
    TG_FOREACH (known, &list->numbers)
        if (known->number == number)
            return true;
    return false;
}

/* A card is numbered by its index when it is first seen, unless another has that number. */
static uint32_t number_of(struct gpu_list *list, const struct gpu_card *card)
{
    if (!card->reading.uuid[0])
        return card->index;
    TG_FOREACH (known, &list->numbers)
        if (strcmp(known->uuid, card->reading.uuid) == 0)
            return known->number;
    struct gpu_number fresh = {.number = card->index};
    while (is_taken(list, fresh.number))
        fresh.number++;
    memcpy(fresh.uuid, card->reading.uuid, sizeof fresh.uuid);
    TG_PUSH(&list->numbers, fresh);
    return fresh.number;
}

static uint64_t coarse_foreign_bytes(const struct gpu_list *list, const struct gpu_reading *reading)
{
    double step = (double)reading->memory_bytes / FOREIGN_STEPS;
    if (!(reading->foreign_bytes > (double)list->tolerance_bytes) || step == 0)
        return 0;
    return (uint64_t)(fmin(ceil(reading->foreign_bytes / step), FOREIGN_STEPS) * step);
}

static bool passes(const char *filter, const struct gpu *gpu, const struct gpu_card *card)
{
    return gpu_filter_allows(filter, gpu->card_number, card->reading.uuid) ||
           gpu_filter_allows(filter, gpu->card_number, gpu->reading.uuid);
}

static void offer(struct gpu_list *list, struct gpu gpu, const struct gpu_card *card)
{
    if (!passes(list->allowed, &gpu, card) || !passes(list->visible, &gpu, card) ||
        gpu_list_find(list, gpu.name))
        return;
    gpu.foreign_bytes = coarse_foreign_bytes(list, &gpu.reading);
    TG_PUSH(&list->gpus, gpu);
}

static void offer_card(struct gpu_list *list, const struct gpu_card *card, bool index_is_sure)
{
    struct gpu gpu = {.card_number = number_of(list, card),
                      .reading = card->reading,
                      .pci_address = card->pci_address};
    if (!card->is_split) {
        snprintf(gpu.name, sizeof gpu.name, "gpu%" PRIu32, gpu.card_number);
        /* Some programs take the variable for numbers, but a wrong card would be worse. */
        if (index_is_sure || !gpu.reading.uuid[0])
            snprintf(gpu.cuda_name, sizeof gpu.cuda_name, "%" PRIu32, card->index);
        else
            memcpy(gpu.cuda_name, gpu.reading.uuid, sizeof gpu.cuda_name);
        offer(list, gpu, card);
    }
    TG_FOREACH (slice, &card->slices) {
        snprintf(gpu.name, sizeof gpu.name, "gpu%" PRIu32 ".%" PRIu32, gpu.card_number,
                 slice->slot);
        memcpy(gpu.cuda_name, slice->reading.uuid, sizeof gpu.cuda_name);
        gpu.reading = slice->reading;
        offer(list, gpu, card);
    }
}

/* What it is stays known; what it is doing does not. */
static struct gpu gone_missing(struct gpu gpu, const struct tg_error *trouble)
{
    struct gpu_reading reading = gpu_reading_unknown();
    memcpy(reading.uuid, gpu.reading.uuid, sizeof reading.uuid);
    memcpy(reading.model, gpu.reading.model, sizeof reading.model);
    reading.memory_bytes = gpu.reading.memory_bytes;
    reading.multiprocessors = gpu.reading.multiprocessors;
    snprintf(reading.fault, sizeof reading.fault, "%.*s", (int)sizeof reading.fault - 1,
             trouble->code ? trouble->message : "NVML no longer lists it");
    if (reading.uuid[0]) /* Its index may be another card's by now. */
        memcpy(gpu.cuda_name, reading.uuid, sizeof gpu.cuda_name);
    gpu.reading = reading;
    gpu.foreign_bytes = 0;
    return gpu;
}

static bool is_surveyed(struct gpu_list *list, const struct gpu_survey *survey, uint32_t number)
{
    TG_FOREACH (card, &survey->cards)
        if (number_of(list, card) == number)
            return true;
    return false;
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(((const struct gpu *)left)->name, ((const struct gpu *)right)->name);
}

void gpu_list_update(struct gpu_list *list, const struct gpu_survey *survey)
{
    __typeof__(list->gpus) before = list->gpus;
    memset(&list->gpus, 0, sizeof list->gpus);
    TG_FOREACH (card, &survey->cards)
        offer_card(list, card, !survey->trouble.code);
    TG_FOREACH (gpu, &before)
        if (!is_surveyed(list, survey, gpu->card_number))
            TG_PUSH(&list->gpus, gone_missing(*gpu, &survey->trouble));
    TG_ARRAY_FREE(&before);
    if (list->gpus.count > 1)
        qsort(list->gpus.items, list->gpus.count, sizeof *list->gpus.items, compare_names);
}

void gpu_list_save(const struct gpu_list *list, struct tg_buffer *out)
{
    TG_FOREACH (known, &list->numbers)
        tg_buffer_printf(out, "%" PRIu32 " %s\n", known->number, known->uuid);
}

void gpu_list_load(struct gpu_list *list, const char *text)
{
    for (;;) {
        char *rest;
        struct gpu_number known = {.number = (uint32_t)strtoul(text, &rest, 10)};
        if (rest == text || *rest++ != ' ')
            return;
        int length = (int)strcspn(rest, "\n");
        snprintf(known.uuid, sizeof known.uuid, "%.*s", length, rest);
        TG_PUSH(&list->numbers, known);
        text = rest + length;
    }
}
