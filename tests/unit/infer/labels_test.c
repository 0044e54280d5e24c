#include "agents/infer/labels.h"
#include "tests/unit/infer/support.h"

TestSuite(labels, .timeout = TIMEOUT_S);

/* The three names with bars between them, or the error. */
static const char *parse(const char *text)
{
    static struct tg_error result;
    struct infer_labels labels;
    if (infer_labels_parse(&labels, text, strlen(text), 3, &result) < 0)
        return result.message;

    struct tg_buffer names = {0};
    for (size_t i = 0; i < 3; i++)
        tg_buffer_printf(&names, "|%s", infer_label(&labels, i) ? infer_label(&labels, i) : "-");
    tg_error_set(&result, 0, "%s", names.data + 1);
    tg_buffer_fini(&names);
    infer_labels_fini(&labels);
    return result.message;
}

Test(labels, every_way_to_save_a_list_gives_the_same_names)
{
    static const char *const forms[] = {
        "cat\nsea lion\ndog",
        "\357\273\277cat\r\nsea lion\r\ndog\r\n",
        "cat\rsea lion\rdog\r",
        "\n cat \n\nsea lion\t\ndog\n\n\n",
        "0 cat\n1  sea lion\n2\tdog\n",
        "2: dog\r\n\r\n0:cat\r\n1,sea lion\r\n",
        NULL,
    };
    for (const char *const *form = forms; *form; form++)
        cr_expect_str_eq(parse(*form), "cat|sea lion|dog");
}

Test(labels, classes_may_have_no_name)
{
    cr_expect_str_eq(parse("cat\n\ndog\n"), "cat|-|dog");
    cr_expect_str_eq(parse("2 dog\n"), "-|-|dog");
}

Test(labels, names_may_start_with_numbers)
{
    cr_expect_str_eq(parse("0\n1\n2\n"), "0|1|2");
    cr_expect_str_eq(parse("1 euro\n2 euros\n5 euros\n"), "1 euro|2 euros|5 euros");
}

Test(labels, a_list_of_the_wrong_length_is_refused)
{
    cr_expect(strstr(parse("cat\ndog\n"), "has 2 labels, but the model has 3 classes; if class 0"));
    cr_expect(strstr(parse("a\nb\nc\nd\n"), "has 4 labels"));
    cr_expect(strstr(parse(""), "has 0 labels"));
}
