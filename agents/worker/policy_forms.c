#include "agents/worker/policy_forms.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "agents/worker/option_values.h"
#include "common/alloc.h"
#include "common/json.h"

enum {
    DEFAULT_TICKS = 32,
    MAX_TICKS = 4096,
};

static int want(struct forms_request *request, const char *name, struct tg_error *err)
{
    bool is_known = false;
    for (enum form form = 0; form < FORM_COUNT; form++) {
        bool is_named = strcasecmp(name, form_names[form]) == 0 || strcasecmp(name, "all") == 0;
        request->wanted[form] |= is_named;
        is_known |= is_named;
    }
    if (!is_known)
        return tg_fail(err, EINVAL, "'%.100s' is not fp32, fixed, ternary, binary, spiking or all",
                       name);
    return 0;
}

int forms_parse(struct forms_request *request, const char *text, struct tg_error *err)
{
    request->wanted[FORM_FP32] = true;
    char *copy = tg_strdup(text);
    int status = 0;
    for (char *rest = copy; rest && status == 0;)
        status = want(request, strsep(&rest, ","), err);
    free(copy);
    return status;
}

int forms_parse_ticks(struct forms_request *request, const char *text, struct tg_error *err)
{
    return parse_small_count(text, 1, MAX_TICKS, &request->ticks, err);
}

int forms_check(const struct forms_request *request, enum network_activation activation,
                size_t hidden_layers, struct tg_error *err)
{
    if (request->ticks > 0 && !request->wanted[FORM_SPIKING])
        return tg_fail(err, EINVAL, "--ticks is for a spiking network; add --as spiking");
    for (enum form form = 0; form < FORM_COUNT; form++) {
        if (request->wanted[form] && conversion_check(form, activation, hidden_layers, err) < 0)
            return -1;
    }
    return 0;
}

static json_t *describe(enum form form, const struct conversion *result, double goal)
{
    const struct evaluation *score = &result->evaluation;
    return json_pack("{s:s, s:o, s:o, s:b, s:I, s:f, s:f}", "form", form_names[form], "mean_return",
                     tg_json_real(score->mean), "std_return", tg_json_real(score->deviation),
                     "solved", score->mean >= goal, "bytes", (json_int_t)result->bytes,
                     "multiplications", result->multiplications, "additions", result->additions);
}

static json_t *describe_spikes(const struct conversion *result, size_t hidden_layers, size_t ticks)
{
    json_t *thresholds = json_array();
    for (size_t layer = 0; layer < hidden_layers; layer++)
        json_array_append_new(thresholds, tg_json_real(result->thresholds[layer]));
    return json_pack("{s:f, s:f, s:i, s:o}", "synaptic_operations", result->synaptic_operations,
                     "spikes", result->spikes, "ticks", (int)ticks, "thresholds", thresholds);
}

json_t *forms_evaluate(const struct forms_request *request, const struct policy *policy,
                       const struct env_type *type, const struct evaluation_plan *plan, double goal,
                       struct tg_error *err)
{
    size_t ticks = request->ticks > 0 ? request->ticks : DEFAULT_TICKS;
    size_t hidden_layers = policy->network.shape.layer_count - 1;
    json_t *forms = json_array();
    for (enum form form = 0; form < FORM_COUNT; form++) {
        if (!request->wanted[form])
            continue;
        struct conversion result;
        if (conversion_evaluate(policy, form, ticks, type, plan, &result, err) < 0) {
            tg_error_prefix(err, "as %s", form_names[form]);
            json_decref(forms);
            return NULL;
        }
        json_t *row = describe(form, &result, goal);
        if (form == FORM_SPIKING)
            json_object_update_new(row, describe_spikes(&result, hidden_layers, ticks));
        json_array_append_new(forms, row);
    }
    return forms;
}

static double number(const json_t *row, const char *key)
{
    return json_number_value(json_object_get(row, key));
}

void forms_print(const json_t *forms, FILE *out)
{
    fputs("\nFORM     MEAN RETURN      BYTES  MULTIPLICATIONS  ADDITIONS\n", out);
    for (size_t i = 0; i < json_array_size(forms); i++) {
        const json_t *row = json_array_get(forms, i);
        fprintf(out, "%-8s %11.2f %10.0f %16.0f %10.0f",
                json_string_value(json_object_get(row, "form")), number(row, "mean_return"),
                number(row, "bytes"), number(row, "multiplications"), number(row, "additions"));
        if (json_object_get(row, "ticks"))
            fprintf(out, "  (%.0f synaptic, in %.0f ticks)", number(row, "synaptic_operations"),
                    number(row, "ticks"));
        fputc('\n', out);
    }
    fflush(out);
}
