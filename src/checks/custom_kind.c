#include "checks/custom_kind.h"

#include "base/error.h"
#include "base/words.h"
#include "checks/catalog.h"
#include "checks/custom_types.h"
#include "checks/judges.h"
#include "checks/tally.h"
#include "pg/sql.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* The row ends with an empty argument, and may need `mostly` and `ignore_row_if`. */
enum { MOST_OWN_ARGUMENTS = KIND_MAX_ARGUMENTS - 3 };

typedef struct {
    Kind kind;
    size_t own_arguments;
    const char *sql;
    bool skips_nulls;
    GStringChunk *strings;
} CustomKind;

static bool has_argument(const Kind *kind, const char *name, const ArgumentType *type)
{
    const Argument *argument = kind_argument(kind, name);
    return argument && argument->type == type;
}

static bool has_several_columns(const Kind *kind)
{
    return kind_argument(kind, "column_list")
               ? has_argument(kind, "column_list", &as_columns)
               : has_argument(kind, "column_A", &as_name) && has_argument(kind, "column_B", &as_name);
}

/* A piece of the definition's SQL: {name}, {name[2]}, {batch}, or one token. */
typedef struct {
    size_t length;
    const Argument *argument; /* NULL for a token */
    size_t position;
    bool is_batch;
} Piece;

static Piece piece_at(const CustomKind *custom, const char *at)
{
    for (size_t i = 0; *at == '{' && i < custom->own_arguments; i++) {
        const Argument *argument = &custom->kind.arguments[i];
        if (!g_str_has_prefix(at + 1, argument->name))
            continue;
        char *end = (char *) at + 1 + strlen(argument->name);
        bool picks = argument->type->is_list && *end == '[' && g_ascii_isdigit(end[1]);
        size_t position = picks ? g_ascii_strtoull(end + 1, &end, 10) : 0;
        if (picks ? position && g_str_has_prefix(end++, "]}") : *end == '}')
            return (Piece){ (size_t) (end + 1 - at), argument, position, false };
    }
    bool is_batch = g_str_has_prefix(at, custom->kind.counting == COUNTS_FAILURES ? "{batch}" : "{batch}.");
    return (Piece){ .length = is_batch ? strlen("{batch}") : sql_token(at).length, .is_batch = is_batch };
}

static bool piece_is_one_of(const char *at, Piece piece, const char *const *words)
{
    g_autofree char *word = g_strndup(at, piece.length);
    return words_index(word, words) >= 0;
}

/* The column argument that the slot is directly compared with; else NULL. In the pattern, byte 1 is the slot. */
static const Column *compared_column(Trial *trial, const CustomKind *custom, const char *slot, size_t length)
{
    g_autoptr(GRegex) comparison =
        g_regex_new("(?|(\\{[^{}]+})\\s*(?:[<>=!]+\\s*(?:(?:any|all)\\s*\\()?|is\\s+(?:not\\s+)?distinct\\s+from|"
                    "(?:not\\s+)?(?:between(?:\\s+\\S+\\s+and)?|in\\s*\\((?:[^()]*,)?))\\s*\1|"
                    "\1\\s*[<>=!]+\\s*(?:\\{batch}\\.)?(\\{[^{}]+})(?!\\s*::))",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    const char *marked = trial_text(trial, "%.*s\1%s", (int) (slot - custom->sql), custom->sql, slot + length);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *other = g_regex_match(comparison, marked, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    Piece piece = other ? piece_at(custom, other) : (Piece){ 0 };
    if (!piece.argument || (piece.argument->type != &as_name && piece.argument->type != &as_columns))
        return NULL;
    const json_t *name = trial_argument(trial, piece.argument->name);
    name = piece.position ? json_array_get(name, piece.position - 1) : name;
    return doc_text(name) ? trial_column(trial, name) : NULL;
}

static const char *piece_sql(Trial *trial, const CustomKind *custom, const char *at, Piece piece)
{
    if (!piece.argument)
        return trial_keep(trial, g_strndup(at, piece.length));
    return custom_argument_sql(trial, piece.argument, piece.position, compared_column(trial, custom, at, piece.length));
}

static const char *batch_name(const Trial *trial)
{
    return trial->subject->is_table ? trial->subject->from : "\"batch\"";
}

/* Whether a table or an alias of this name would hide the rows being checked from a subquery. `rest` follows it. */
static bool hides_batch(Trial *trial, const char *name, const char *rest)
{
    static const char *const clauses[] = { "where",  "join",    "inner",     "left",        "right", "full",
                                           "cross",  "natural", "on",        "using",       "group", "having",
                                           "window", "order",   "limit",     "offset",      "fetch", "for",
                                           "union",  "except",  "intersect", "tablesample", NULL };
    const char *quoted = trial_keep(trial, sql_table(name, NULL));
    if (!quoted)
        return false;
    const char *last = g_strrstr(quoted, "\".\"");
    rest += strspn(rest, " \t\r\n");
    SqlToken next = sql_token(*rest ? rest : ")");
    bool has_alias = next.type == SQL_QUOTED_NAME ||
                     (next.type == SQL_WORD && !piece_is_one_of(rest, (Piece){ .length = next.length }, clauses));
    return !has_alias && g_str_has_suffix(batch_name(trial), last ? last + 2 : quoted);
}

/* A table argument that would hide them gets an alias, which leaves the planner free to hash the subquery. */
static const char *table_sql(Trial *trial, const char *table, const Argument *argument, const char *before,
                             const char *rest)
{
    if (!hides_batch(trial, table, rest))
        return table;
    const char *alias = trial_text(trial, "assay_%s", argument->name);
    if (*rest == '.')
        return alias;
    bool takes_alias =
        g_regex_match_simple("(\\b(from|join|only)|[,(])\\s*$", before, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return takes_alias ? trial_text(trial, "%s AS %s", table, alias) : table;
}

/* In one pass, so that nothing in a value is taken for a slot. Adds to `members` the columns that follow {batch}. */
static const char *fill(Trial *trial, const char *batch, GPtrArray *members, bool *is_hidden)
{
    const CustomKind *custom = (const CustomKind *) trial->check->kind;
    GString *sql = g_string_new(NULL);
    for (const char *at = custom->sql; *at;) {
        Piece piece = piece_at(custom, at);
        const char *text = piece.is_batch ? batch : piece_sql(trial, custom, at, piece);
        bool is_member =
            at - custom->sql >= (ptrdiff_t) strlen("{batch}.") && g_str_has_prefix(at - strlen("{batch}."), "{batch}.");
        at += piece.length;
        if (is_member) {
            const char *name = trial_keep(trial, sql_table(text, NULL));
            if (!g_ptr_array_find_with_equal_func(members, name ? name : text, g_str_equal, NULL))
                g_ptr_array_add(members, (char *) (name ? name : text));
        } else if (piece.argument && piece.argument->type == &as_table) {
            text = table_sql(trial, text, piece.argument, sql->str, at);
        } else if (!piece.argument && *at != '.') {
            *is_hidden = *is_hidden || hides_batch(trial, text, at);
        }
        g_string_append(sql, text);
    }
    return trial_keep(trial, g_string_free(sql, FALSE));
}

/* Where the SQL itself spells their name, the rows being checked go by another. */
static const char *filled_sql(Trial *trial)
{
    bool is_query = trial->check->kind->counting == COUNTS_FAILURES;
    GPtrArray *members = trial_list(trial);
    bool is_hidden = false;
    const char *sql = fill(trial, is_query ? "{batch}" : batch_name(trial), members, &is_hidden);
    if (!is_hidden || !members->len || (!is_query && sql_is_predictable(sql)))
        return sql;
    sql = fill(trial, "assay_own", members, &is_hidden);
    if (is_query)
        return trial_text(trial, "WITH assay_own AS NOT MATERIALIZED (TABLE {batch}) SELECT * FROM (%s) AS assay_rows",
                          sql);
    const char *columns = g_ptr_array_find_with_equal_func(members, "*", g_str_equal, NULL)
                              ? "*"
                              : trial_join_list(trial, members, trial_text(trial, ", %s.", batch_name(trial)));
    return trial_text(trial, "(SELECT %s FROM (SELECT %s.%s) AS assay_own)", sql, batch_name(trial), columns);
}

/* As expect_rows_to_satisfy would, whose samples show the columns that the expression names. */
static void judge_on_all_rows(Trial *trial, const char *expression)
{
    const Check *check = trial->check;
    Check plain = *check;
    g_autoptr(json_t) arguments = json_copy(check->arguments);
    doc_set_text(arguments, "expression", expression);
    plain.arguments = arguments;
    trial->check = &plain;
    judge_expression(trial);
    trial->check = check;
}

static void judge_custom_expression(Trial *trial)
{
    const CustomKind *custom = (const CustomKind *) trial->check->kind;
    const char *expression = filled_sql(trial);
    bool has_column = has_argument(&custom->kind, "column", &as_name);
    if (!custom->skips_nulls || !(has_column || has_several_columns(&custom->kind))) {
        judge_on_all_rows(trial, expression);
        return;
    }
    Scope scope = has_column ? scope_of_column(trial) : scope_of_columns(trial);
    tally_rows(trial, &scope, trial_users_sql(trial, expression));
}

static void judge_custom_query(Trial *trial)
{
    decide_on_query(trial, filled_sql(trial));
}

static bool is_name(const char *name, const char *characters)
{
    return *name && !name[strspn(name, characters)];
}

static bool add_argument(CustomKind *custom, const char *name, json_t *written, GError **error)
{
    static const char *const taken[] = { "batch", "range", "mostly", "ignore_row_if", "quantile_ranges", NULL };
    if (!is_name(name, NAME_CHARACTERS))
        return fail(error, ERROR_INPUT, "a name has only letters, digits and underscores");
    if (g_strv_contains(taken, name) || kind_argument(&custom->kind, name))
        return fail(error, ERROR_INPUT, "that name already has a meaning");
    json_t *preset = json_object_get(written, "default");
    if (json_object_size(written) > 1 + (size_t) (preset != NULL))
        return fail(error, ERROR_INPUT, "it has a type, perhaps a default, and nothing else");
    const CustomType *type =
        custom_type_find(json_is_object(written) ? doc_get_text(written, "type") : doc_text(written), error);
    if (!type)
        return false;

    Argument argument = { g_string_chunk_insert(custom->strings, name), type->type, REQUIRED, NULL };
    bool is_a_name = type->type == &as_name || type->type == &as_columns || type->type == &as_table;
    if (json_is_null(preset))
        return fail(error, ERROR_INPUT, "default: must not be null, as no comparison with NULL finds a row");
    argument.need = preset && !is_a_name ? OPTIONAL : REQUIRED;
    g_autoptr(json_t) read = preset ? argument_read(&argument, preset, error) : NULL;
    if (preset && !read)
        return fail_within(error, "default");
    g_autofree char *json = read ? doc_dump(read, DOC_CANONICAL) : NULL;
    argument.preset = json ? g_string_chunk_insert(custom->strings, json) : NULL;
    custom->kind.arguments[custom->own_arguments++] = argument;
    return true;
}

/* In the order of their names, which the canonical document keeps. */
static bool add_arguments(CustomKind *custom, json_t *arguments, GError **error)
{
    if (json_object_size(arguments) > MOST_OWN_ARGUMENTS)
        return fail(error, ERROR_LIMIT, "arguments: a kind may have at most %d", MOST_OWN_ARGUMENTS);
    g_autoptr(GList) names = NULL;
    const char *name = NULL;
    json_t *written = NULL;
    json_object_foreach (arguments, name, written)
        names = g_list_insert_sorted(names, (char *) name, (GCompareFunc) strcmp);
    for (const GList *link = names; link; link = link->next)
        if (!add_argument(custom, link->data, json_object_get(arguments, link->data), error))
            return fail_within(error, "argument %s", (const char *) link->data);
    return true;
}

/* An argument that does not reach the SQL would let every check of the kind pass on something else than it says. */
static bool test_slots(const CustomKind *custom, GError **error)
{
    bool used[KIND_MAX_ARGUMENTS] = { 0 };
    for (const char *at = custom->sql; *at;) {
        Piece piece = piece_at(custom, at);
        if (piece.argument)
            used[piece.argument - custom->kind.arguments] = true;
        else if (*at == '{' && piece.length == 1)
            return fail(error, ERROR_INPUT, "%.*s} is not one of its arguments", (int) strcspn(at, "}\n"), at);
        else if (*at == '$' && at[1] == '{')
            return fail(error, ERROR_INPUT, "a kind has no ${placeholders}; give it an argument instead");
        for (size_t i = 1; i < piece.length; i++)
            if (at[i] == '{' && piece_at(custom, at + i).argument)
                return fail(error, ERROR_INPUT, "{%s} must not stand within quotes, as it is quoted for you",
                            piece_at(custom, at + i).argument->name);
        at += piece.length;
    }
    for (size_t i = 0; i < custom->own_arguments; i++)
        if (!used[i])
            return fail(error, ERROR_INPUT, "it never uses {%s}", custom->kind.arguments[i].name);
    return true;
}

/* The first column, from here to the subquery's end, that does not say whose it is; NULL if the subquery reads the
 * batch. */
static const Argument *bare_column(const CustomKind *custom, const char *at)
{
    const Argument *bare = NULL;
    Piece piece;
    for (int depth = 1; *at && depth; at += piece.length) {
        piece = piece_at(custom, at);
        depth += (*at == '(') - (*at == ')');
        if (piece.is_batch && at[piece.length] != '.')
            return NULL;
        const ArgumentType *type = piece.argument ? piece.argument->type : NULL;
        bool is_list = type == &as_columns && !piece.position;
        if (!bare && (is_list || ((type == &as_name || type == &as_columns) && at[-1] != '.')))
            bare = piece.argument;
    }
    return bare;
}

/* In EXISTS (SELECT FROM countries c WHERE c.code = {column}), a column named code would be compared with itself. */
static bool test_subqueries(const CustomKind *custom, GError **error)
{
    static const char *const queries[] = { "select", "with", NULL };
    static const char *const before_relations[] = { "from",  "join",   "as",        "materialized",
                                                    "union", "except", "intersect", NULL };
    bool relation_follows = custom->kind.counting == COUNTS_FAILURES;
    bool just_opened = false;
    Piece piece;
    for (const char *at = custom->sql; *at; at += piece.length) {
        piece = piece_at(custom, at);
        if (g_ascii_isspace(*at))
            continue;
        const Argument *bare =
            just_opened && !relation_follows && piece_is_one_of(at, piece, queries) ? bare_column(custom, at) : NULL;
        if (bare)
            return fail(error, ERROR_INPUT,
                        "in a subquery, {%s} could be a column of either table; put {batch}. or an alias before %s",
                        bare->name, bare->type == &as_columns ? "each member" : "it");
        just_opened = *at == '(';
        if (!just_opened)
            relation_follows = piece_is_one_of(at, piece, before_relations);
    }
    return true;
}

static bool set_sql(CustomKind *custom, const json_t *definition, GError **error)
{
    const char *expression = doc_get_text(definition, "expression");
    const char *query = doc_get_text(definition, "query");
    if (!expression == !query)
        return fail(error, ERROR_INPUT, "give either an expression that each row must satisfy, or a query");
    Kind *kind = &custom->kind;
    kind->judge = query ? judge_custom_query : judge_custom_expression;
    kind->counting = query ? COUNTS_FAILURES : COUNTS_SHARE;
    if (expression)
        kind->arguments[custom->own_arguments] = (Argument) MOSTLY;
    if (expression && custom->skips_nulls && !has_argument(kind, "column", &as_name) && has_several_columns(kind))
        kind->arguments[custom->own_arguments + 1] =
            kind_argument(kind, "column_list")
                ? (Argument){ "ignore_row_if", &as_multicolumn_skip, OPTIONAL, "\"all_values_are_missing\"" }
                : (Argument){ "ignore_row_if", &as_pair_skip, OPTIONAL, "\"both_values_are_missing\"" };
    g_autofree char *sql = sql_fragment(query ? query : expression, error);
    custom->sql = sql ? g_string_chunk_insert(custom->strings, sql) : NULL;
    return (sql && test_slots(custom, error) && test_subqueries(custom, error)) ||
           fail_within(error, query ? "query" : "expression");
}

static bool set_rule(CustomKind *custom, const char *written, GError **error)
{
    for (const char *at = written; at && (at = strpbrk(at, "{}"));) {
        Piece piece = piece_at(custom, at);
        if (!piece.argument || piece.position)
            return fail(error, ERROR_INPUT, "rule: braces hold only the name of an argument");
        at += piece.length;
    }
    g_autoptr(GString) rule = g_string_new(NULL);
    g_string_printf(rule, "rows must satisfy %s", custom->kind.name);
    for (size_t i = 0; i < custom->own_arguments; i++) {
        const char *name = custom->kind.arguments[i].name;
        g_string_append_printf(rule, "%s %s {%s}", i ? ";" : " with", name, name);
    }
    custom->kind.rule = g_string_chunk_insert(custom->strings, written ? written : rule->str);
    return true;
}

Kind *custom_kind_new(const char *name, json_t *definition, GError **error)
{
    const json_t *skips_nulls = json_object_get(definition, "skip_nulls");
    if (!is_name(name, NAME_CHARACTERS ".-"))
        return fail_null(error, ERROR_INPUT, "a kind's name has only letters, digits, underscores, dots and hyphens");
    if (kind_find(name, NULL))
        return fail_null(error, ERROR_INPUT, "%s is built in; give this kind another name", name);
    g_autoptr(json_t) flag = doc_is_nothing(skips_nulls) ? json_true() : as_flag.read((json_t *) skips_nulls, error);
    if (!flag)
        return fail_null_within(error, "skip_nulls");

    CustomKind *custom = g_atomic_rc_box_new0(CustomKind);
    g_autoptr(Kind) kind = &custom->kind;
    custom->strings = g_string_chunk_new(256);
    custom->skips_nulls = json_is_true(flag);
    kind->name = g_string_chunk_insert(custom->strings, name);
    kind->definition = json_incref(definition);
    return add_arguments(custom, json_object_get(definition, "arguments"), error) &&
                   set_sql(custom, definition, error) && set_rule(custom, doc_get_text(definition, "rule"), error)
               ? g_steal_pointer(&kind)
               : NULL;
}

const Kind *kind_ref(const Kind *kind)
{
    return kind->definition ? g_atomic_rc_box_acquire((Kind *) kind) : kind;
}

static void custom_kind_clear(void *pointer)
{
    CustomKind *custom = pointer;
    json_decref(custom->kind.definition);
    g_string_chunk_free(custom->strings);
}

void kind_unref(const Kind *kind)
{
    if (kind->definition)
        g_atomic_rc_box_release_full((Kind *) kind, custom_kind_clear);
}
