/* Azure's requests to a language model. They have tokens, but no times and no devices. */
#include "sim/readers/reader.h"

enum {
    TIMESTAMP,
    CONTEXT_TOKENS,
    GENERATED_TOKENS,
};

static const struct column columns[] = {
    [TIMESTAMP] = {"TIMESTAMP", true},
    [CONTEXT_TOKENS] = {"ContextTokens", true},
    [GENERATED_TOKENS] = {"GeneratedTokens", true},
    {0},
};

/* Assumed, not measured: a prompt is read in parallel, and the reply is made token by token. */
static const double context_token_s = 0.0001;
static const double generated_token_s = 0.01;

static bool read_job(struct reader *reader, struct row *row, struct trace_job *job)
{
    job->submitted_at = row_time(row, TIMESTAMP);
    double context_tokens = row_amount(row, CONTEXT_TOKENS);
    job->truth.run_s =
        context_tokens * context_token_s + row_amount(row, GENERATED_TOKENS) * generated_token_s;

    struct shape shape = reader_spanning_shape(1, 0);
    reader_set_options(reader, job, &shape, 1);

    /* The prompt's length is an argument and not the size: the time is not in proportion to it. */
    char tokens[32];
    snprintf(tokens, sizeof tokens, "%.0f", context_tokens);
    const char *words[] = {"generate", tokens};
    job->signature = signature_make(&(struct signature_source){.argv = words, .argc = 2});
    return true;
}

const struct trace_format azure_format = {"Azure", columns, .runs_anywhere = true,
                                          .read = read_job};
