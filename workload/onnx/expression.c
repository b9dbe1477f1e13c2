/* Values are fractions, so that floor(h/2 - 1/2), as SymPy writes it, is exact. */
#include "workload/onnx/expression.h"

#include "base/checked.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MAX_BYTES = 1024, MAX_DEPTH = 32, MAX_EXPONENT = 63 };

typedef struct {
    int64_t top, bottom; /* in lowest terms, with bottom > 0 and top > INT64_MIN */
} fraction;

typedef struct {
    const char *at;
    ts_expression_lookup *lookup;
    void *context;
    int depth;
    bool is_malformed, is_unbound, is_undefined;
} parser;

static fraction whole(int64_t value) {
    return (fraction){value, 1};
}

static fraction undefined(parser *p) {
    p->is_undefined = true;
    return whole(1);
}

static fraction reduced(parser *p, int64_t top, int64_t bottom) {
    if (bottom == 0 || top == INT64_MIN || bottom == INT64_MIN)
        return undefined(p);
    int64_t divisor = bottom;
    for (int64_t rest = top; rest;) {
        int64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    if ((divisor < 0) != (bottom < 0))
        divisor = -divisor;
    return (fraction){top / divisor, bottom / divisor};
}

static fraction negated(fraction a) {
    return (fraction){-a.top, a.bottom};
}

static fraction plus(parser *p, fraction a, fraction b) {
    fraction sum = {0};
    int64_t part = 0;
    bool fits = ts_mul(a.top, b.bottom, &sum.top) && ts_mul(b.top, a.bottom, &part) &&
                ts_add(sum.top, part, &sum.top) && ts_mul(a.bottom, b.bottom, &sum.bottom);
    return fits ? reduced(p, sum.top, sum.bottom) : undefined(p);
}

static fraction times(parser *p, fraction a, fraction b) {
    bool fits = ts_mul(a.top, b.top, &a.top) && ts_mul(a.bottom, b.bottom, &a.bottom);
    return fits ? reduced(p, a.top, a.bottom) : undefined(p);
}

static fraction over(parser *p, fraction a, fraction b) {
    return times(p, a, (fraction){b.bottom, b.top});
}

static fraction rounded_down(fraction a) {
    return whole(a.top / a.bottom - (a.top % a.bottom < 0));
}

static fraction modulo(parser *p, fraction a, fraction b) {
    return plus(p, a, negated(times(p, b, rounded_down(over(p, a, b)))));
}

static bool take(parser *p, const char *token) {
    p->at += strspn(p->at, " ");
    if (p->is_malformed || strncmp(p->at, token, strlen(token)) != 0)
        return false;
    p->at += strlen(token);
    return true;
}

static fraction read_sum(parser *p);

static bool is_word(const char *name, size_t length, const char *word) {
    return length == strlen(word) && strncasecmp(name, word, length) == 0;
}

/* After the opening bracket, which may follow no name. */
static fraction read_call(parser *p, const char *name, size_t length) {
    fraction value = read_sum(p);
    if (is_word(name, length, "min") || is_word(name, length, "max")) {
        while (take(p, ",")) {
            fraction other = read_sum(p);
            if ((plus(p, other, negated(value)).top < 0) == is_word(name, length, "min"))
                value = other;
        }
    } else if (is_word(name, length, "mod") && take(p, ",")) {
        value = modulo(p, value, read_sum(p));
    } else if (is_word(name, length, "floor")) {
        value = rounded_down(value);
    } else if (is_word(name, length, "ceiling") || is_word(name, length, "ceil")) {
        value = negated(rounded_down(negated(value)));
    } else if (length) {
        p->is_malformed = true;
    }
    if (!take(p, ")"))
        p->is_malformed = true;
    return value;
}

static fraction read_operand(parser *p) {
    const char *start = p->at;
    fraction value = whole(0);
    for (; isdigit((unsigned char)*p->at); p->at++)
        value = plus(p, times(p, value, whole(10)), whole(*p->at - '0'));
    if (p->at != start)
        return value;
    while (isalnum((unsigned char)*p->at) || *p->at == '_' || *p->at == '.')
        p->at++;
    size_t length = (size_t)(p->at - start);
    if (take(p, "("))
        return read_call(p, start, length);
    if (length == 0)
        p->is_malformed = true;
    else if (!p->lookup(p->context, start, length, &value.top))
        p->is_unbound = true;
    return value;
}

static fraction read_power(parser *p) {
    if (p->depth == MAX_DEPTH) {
        p->is_malformed = true;
        return whole(1);
    }
    p->depth++;
    fraction value = take(p, "-") ? negated(read_power(p)) : read_operand(p);
    if (take(p, "**")) {
        fraction base = value;
        fraction exponent = read_power(p);
        value = exponent.bottom == 1 && exponent.top >= 0 && exponent.top <= MAX_EXPONENT ? whole(1)
                                                                                          : undefined(p);
        for (int64_t i = 0; i < exponent.top && !p->is_undefined; i++)
            value = times(p, value, base);
    }
    p->depth--;
    return value;
}

static fraction read_product(parser *p) {
    fraction value = read_power(p);
    for (;;) {
        if (take(p, "*"))
            value = times(p, value, read_power(p));
        else if (take(p, "//"))
            value = rounded_down(over(p, value, read_power(p)));
        else if (take(p, "/"))
            value = over(p, value, read_power(p));
        else if (take(p, "%"))
            value = modulo(p, value, read_power(p));
        else
            return value;
    }
}

static fraction read_sum(parser *p) {
    fraction value = read_product(p);
    for (;;) {
        if (take(p, "+"))
            value = plus(p, value, read_product(p));
        else if (take(p, "-"))
            value = plus(p, value, negated(read_product(p)));
        else
            return value;
    }
}

ts_expression_status ts_expression_evaluate(const char *text, ts_expression_lookup *lookup, void *context,
                                            int64_t *out) {
    if (strnlen(text, MAX_BYTES + 1) > MAX_BYTES)
        return TS_EXPRESSION_MALFORMED;
    parser p = {.at = text, .lookup = lookup, .context = context};
    fraction value = read_sum(&p);
    *out = value.top;
    if (p.is_malformed || *p.at)
        return TS_EXPRESSION_MALFORMED;
    if (p.is_unbound)
        return TS_EXPRESSION_UNBOUND;
    return p.is_undefined || value.bottom != 1 ? TS_EXPRESSION_UNDEFINED : TS_EXPRESSION_OK;
}
