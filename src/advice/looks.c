#include "advice/looks.h"

#include "base/each.h"
#include "values/pattern.h"

#include <string.h>

/* In lower case, with one space around each word. */
static char *words_of(const char *column)
{
    GString *words = g_string_new(" ");
    for (const char *at = column; *at; at++) {
        bool is_hump = at > column && g_ascii_isupper(*at) &&
                       (g_ascii_islower(at[-1]) || (g_ascii_isupper(at[-1]) && g_ascii_islower(at[1])));
        if ((is_hump || !g_ascii_isalpha(*at)) && words->str[words->len - 1] != ' ')
            g_string_append_c(words, ' ');
        if (g_ascii_isalpha(*at))
            g_string_append_c(words, g_ascii_tolower(*at));
    }
    if (words->str[words->len - 1] != ' ')
        g_string_append_c(words, ' ');
    return g_string_free(words, FALSE);
}

static bool name_matches(const char *column, const char *pattern)
{
    g_autofree char *words = words_of(column);
    return g_regex_match_simple(pattern, words, 0, 0);
}

bool name_looks_personal(const char *column, bool is_text)
{
    static const char of_any_type[] =
        "e ?mail|phone|mobile|birth|address|street|post ?code|postal|zip ?code|passport|salar[yi]|income|password|"
        "secret|gender|religio|ethnic|nationality|citizen|marital|diagnos|disab|medic|latitude|longitude|"
        "social ?security|credit ?score|(card|account|acct|licen[cs]e|insurance|contact|cell) ?(no|nr|num)|credit "
        "?card|"
        "(tax|national|personal) ?(id|no|num)| (ssn|sin|nino|tin|dob|born|age|sex|race|zip|addr|tel|fax|msisdn|imei|ip|"
        "mrn|nhs|aadhaar|cpf|bsn|pesel|bmi|payroll|compensation|iban|pan|cvv|pin|wages?|lat|lon|lng|token|pwd|passwd|"
        "api ?key) ";
    static const char of_people[] =
        "name| (customer|client|user|login|owner|author|employee|manager|patient|driver|rider|person|contact|member|"
        "holder|agent|assignee|sender|recipient|payee|payer|borrower|beneficiary|student|doctor|by|who) $|"
        "^ (first|middle|last|given|family|maiden) $";
    static const char of_things[] =
        "^ (product|item|file|table|column|schema|category|country|region|state|status|type|class|currency|event|"
        "plan|brand|store|department|channel|campaign|segment|metric|job|app|service|source) ?name $";
    return name_matches(column, of_any_type) ||
           (is_text && name_matches(column, of_people) && !name_matches(column, of_things));
}

bool name_looks_like_key(const char *column)
{
    return name_matches(column, " (id|pk|sk|key|uuid|guid|no|nr|number|ref|reference|code|sku) $|^ id ");
}

bool name_looks_growing(const char *column)
{
    return name_matches(column, " (year|yr|quarter|month|week|day|date|dt|ds|period|timestamp|ts|epoch|batch|load|run|"
                                "version|seq|sequence|offset|partition|snapshot|file|filename|at) ");
}

bool name_looks_like_arrival(const char *column)
{
    return name_matches(column, "load|ingest|insert|updat|modif|creat|sync|receiv|extract");
}

const Look personal_looks[] = {
    { "email addresses", "[^@ ]@[^@ .]+[.][^@ ]", 0 },
    { "social security numbers", "(^|[^0-9-])[0-9]{3}-[0-9]{2}-[0-9]{4}($|[^0-9-])", 0 },
    { "phone numbers",
      "^[+][0-9][0-9 ()-]{7,}$|^[(]?[0-9]{3}[)]?[ .-]?[0-9]{3}[ .-][0-9]{4}$|^0[0-9]{2,4} [0-9 ]{6,9}$", 0 },
    { "phone numbers", "^[2-9][0-9]{2}[2-9][0-9]{6}$", 0.95 },
    { "IP addresses", "^([0-9]{1,3}[.]){3}[0-9]{1,3}$|^([0-9a-fA-F]{0,4}:){3,7}[0-9a-fA-F]{1,4}$", 0 },
    { "bank accounts", "^[A-Z]{2}[0-9]{2} ?[A-Z0-9]{4}( ?[0-9]){6}( ?[A-Z0-9]){1,20}$", 0.2 },
    { "card numbers", "^[2-6][0-9]{3}([ -]?[0-9]){11,12}$", 0.5 },
    { "street addresses", "^[0-9]+ .* (St|Street|Rd|Road|Ave|Avenue|Lane|Drive|Blvd|Way)($|[ .,])", 0.2 },
    { "people's names", "^[^ -@a-z][^ -&(-@]*[^ -Z],?( [A-Z][.]?)?( [^ -@a-z][^ -&(-,.-@]*[^ -Z]){1,2}$", 0.7 },
    { "people's names", "^[A-Z][A-Za-z]+ [A-Z][.]( [A-Z][A-Za-z]+)?$", 0.05 },
    { 0 },
};

const char *values_look_personal(const GPtrArray *texts)
{
    for (const Look *look = personal_looks; look->words && texts->len; look++) {
        g_autoptr(Pattern) pattern = pattern_compile(look->pattern, NULL);
        guint matches = 0;
        EACH (const char, text, texts)
            matches += pattern_search(pattern, text, strlen(text)) != PATTERN_ABSENT;
        if (matches > look->share * texts->len)
            return look->words;
    }
    return NULL;
}
