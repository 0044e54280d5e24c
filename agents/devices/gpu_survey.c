#include "agents/devices/gpu_survey.h"

#include <errno.h>

#include "agents/devices/device.h"
#include "common/macros.h"

static int start(struct gpu_surveyor *surveyor, struct tg_error *err)
{
    struct nvml *nvml = &surveyor->reader.nvml;
    if (surveyor->is_started)
        return 0;
    if (!nvml->init && nvml_load(nvml, err) < 0)
        return -1;
    int status = nvml->init();
    if (status != NVML_OK)
        return tg_fail(err, EIO, "NVML cannot start: %s", nvml->describe(status));
    surveyor->is_started = true;
    return 0;
}

static void read_slices(const struct gpu_reader *reader, nvml_handle handle, struct gpu_card *card)
{
    unsigned current, pending, slots;
    card->is_split =
        NVML_CALL(&reader->nvml, mig_mode, handle, &current, &pending) == NVML_OK && current;
    if (!card->is_split || NVML_CALL(&reader->nvml, slot_count, handle, &slots) != NVML_OK)
        return;
    for (unsigned slot = 0; slot < TG_MIN(slots, (unsigned)DEVICE_MAX_COUNT); slot++) {
        nvml_handle slice;
        if (NVML_CALL(&reader->nvml, slice, handle, slot, &slice) != NVML_OK)
            continue;
        struct gpu_reading reading = gpu_read_slice(reader, slice, &card->reading);
        if (reading.uuid[0]) /* CUDA has no other name for a slice. */
            TG_PUSH(&card->slices, (struct gpu_slice){slot, reading});
    }
}

static uint64_t pci_address(const struct nvml *nvml, nvml_handle card)
{
    struct nvml_pci pci;
    if (NVML_CALL(nvml, pci, card, &pci) != NVML_OK)
        return 0;
    return (uint64_t)pci.domain << 16 | pci.bus << 8 | pci.device;
}

static void read_cards(const struct gpu_reader *reader, struct gpu_survey *survey)
{
    const struct nvml *nvml = &reader->nvml;
    unsigned count = 0;
    int status = nvml->count(&count);
    if (status != NVML_OK) {
        tg_error_set(&survey->trouble, EIO, "NVML cannot count GPUs: %s", nvml->describe(status));
        return;
    }
    uint32_t index = 0;
    for (unsigned i = 0; i < TG_MIN(count, (unsigned)DEVICE_MAX_COUNT); i++) {
        nvml_handle handle;
        status = nvml->card(i, &handle);
        if (status == NVML_NO_PERMISSION)
            continue; /* It is hidden from this process, so CUDA does not number it either. */
        struct gpu_card card = {.index = index++};
        if (status == NVML_OK)
            card.reading = gpu_read_card(reader, handle);
        if (status != NVML_OK || (card.reading.fault[0] && !card.reading.uuid[0])) {
            tg_error_set(&survey->trouble, EIO, "NVML cannot reach its GPU %u: %s", i,
                         status == NVML_OK ? card.reading.fault : nvml->describe(status));
            continue;
        }
        card.pci_address = pci_address(nvml, handle);
        read_slices(reader, handle, &card);
        TG_PUSH(&survey->cards, card);
    }
}

static int compare_addresses(const void *left, const void *right)
{
    const struct gpu_card *a = left;
    const struct gpu_card *b = right;
    if (a->pci_address != b->pci_address)
        return a->pci_address < b->pci_address ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* NVML does not promise its order. But with a card's address missing, it is the best guess. */
static void number_cards(struct gpu_survey *survey)
{
    bool is_sortable = survey->cards.count > 1 && !survey->trouble.code;
    TG_FOREACH (card, &survey->cards)
        is_sortable &= card->pci_address != 0;
    if (!is_sortable)
        return;
    qsort(survey->cards.items, survey->cards.count, sizeof *survey->cards.items, compare_addresses);
    for (size_t i = 0; i < survey->cards.count; i++)
        survey->cards.items[i].index = (uint32_t)i;
}

struct gpu_survey gpu_survey_take(struct gpu_surveyor *surveyor)
{
    struct gpu_survey survey = {0};
    if (start(surveyor, &survey.trouble) < 0)
        return survey;
    read_cards(&surveyor->reader, &survey);
    number_cards(&survey);

    /* Letting go also allows a reset, which the driver refuses while anybody is attached. */
    bool is_amiss = survey.trouble.code != 0;
    TG_FOREACH (card, &survey.cards)
        is_amiss |= card->reading.fault[0] != '\0';
    if (is_amiss) {
        surveyor->reader.nvml.shutdown();
        surveyor->is_started = false;
    }
    return survey;
}

void gpu_survey_fini(struct gpu_survey *survey)
{
    TG_FOREACH (card, &survey->cards)
        TG_ARRAY_FREE(&card->slices);
    TG_ARRAY_FREE(&survey->cards);
}
