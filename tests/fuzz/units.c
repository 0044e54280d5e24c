/* Numbers, sizes and durations, and users' text on its way to a terminal. */
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

#include "common/text.h"
#include "common/units.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    char *text = FUZZ_TEXT(data, size);
    int64_t integer;
    if (tg_parse_integer(text, -1000, 1000, &integer, &err) == 0)
        FUZZ_REQUIRE(integer >= -1000 && integer <= 1000);
    double real;
    if (tg_parse_real(text, -1, 1, &real, &err) == 0)
        FUZZ_REQUIRE(real >= -1 && real <= 1);
    uint64_t bytes;
    if (tg_parse_size(text, &bytes, &err) == 0)
        FUZZ_REQUIRE(tg_size_text(bytes).text[0]);
    if (tg_parse_duration(text, &real, &err) == 0)
        FUZZ_REQUIRE(isfinite(real) && real >= 0 && tg_duration_text(real).text[0]);

    char *printable = tg_text_printable(text);
    FUZZ_REQUIRE(!strpbrk(printable, "\x1b\r\n"));
    free(printable);
    free(tg_text_utf8(text));
    free(text);
    return 0;
}
