#include "agents/node/shepherd/variables.h"

#include <string.h>

#include "proto/message.h"

struct variables variables_create(struct tg_arena *arena)
{
    return (struct variables){tg_arena_calloc(arena, 1, sizeof(char *)), arena};
}

/* The place of the variable that `text` names or assigns; the final NULL if there is none. */
static size_t place_of(char *const *list, const char *text)
{
    size_t length = strcspn(text, "=");
    size_t i = 0;
    while (list[i] && (strncmp(list[i], text, length) != 0 || list[i][length] != '='))
        i++;
    return i;
}

void variables_set(struct variables *variables, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *assignment = tg_arena_vformat(variables->arena, format, args);
    va_end(args);

    size_t place = place_of(variables->list, assignment);
    if (!variables->list[place])
        variables->list =
            message_grow(variables->arena, variables->list, place + 1, sizeof(char *));
    variables->list[place] = assignment;
}

const char *variables_get(char *const *list, const char *name)
{
    const char *assignment = list[place_of(list, name)];
    return assignment ? assignment + strlen(name) + 1 : NULL;
}
