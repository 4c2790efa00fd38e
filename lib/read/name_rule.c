#include "read/name_rule.h"

static bool fits(const struct name_rule *rule, struct str name)
{
    switch (rule->fit) {
    case NAME_IS:
        return str_is(name, rule->text);
    case NAME_STARTS:
        return str_starts(name, rule->text);
    case NAME_ENDS:
        return str_ends(name, rule->text);
    case NAME_HOLDS:
        return str_find(name, rule->text) != NULL;
    default:
        return str_find_nocase(name, rule->text) != NULL;
    }
}

uint8_t name_rule_apply(const struct name_rule *rules, enum kind kind, struct str name)
{
    for (const struct name_rule *rule = rules; rule->text; rule++)
        if ((rule->kinds >> kind & 1) && fits(rule, name))
            return rule->meaning;
    return 0;
}
