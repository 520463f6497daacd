#include "core/lists.h"

#include "core/units.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool too_long(struct error *error) {
    return FAIL(error, ERROR_INPUT, "a list may have at most %d entries", LIST_LIMIT);
}

bool list_split(const char *text, struct split_list *list, struct error *error) {
    list->count = 0;
    for (const char *item = text;; item += strcspn(item, ",") + 1) {
        item += strspn(item, " ");
        size_t length = strcspn(item, ",");
        bool last = item[length] == '\0';
        while (length > 0 && item[length - 1] == ' ') {
            length--;
        }
        if (length == 0 || length >= LIST_ITEM_BYTES) {
            return FAIL(error, ERROR_INPUT, "'%.64s' has an entry that is %s", text,
                        length ? "too long" : "empty");
        }
        if (list->count == LIST_LIMIT) {
            return too_long(error);
        }
        snprintf(list->items[list->count++], LIST_ITEM_BYTES, "%.*s", (int)length, item);
        if (last) {
            return true;
        }
    }
}

static bool parse_side(const char *text, struct extent_rules rules, uint64_t *side,
                       struct error *error) {
    return parse_count_within(text, max_u64(rules.min, 1), rules.max, side, error);
}

bool parse_extent(const char *text, struct extent_rules rules, struct extent *extent,
                  struct error *error) {
    *extent = (struct extent){0};
    if (rules.shares && strchr(text, '%')) {
        TRY(parse_share(text, &extent->share, error));
        return extent->share > 0 || FAIL(error, ERROR_INPUT, "'%s' is no memory at all", text);
    }
    if (!strpbrk(text, "xX")) {
        return parse_side(text, rules, &extent->x, error);
    }
    if (!rules.two_sides && !rules.three_sides) {
        return FAIL(error, ERROR_INPUT, "'%s' is not one decimal number", text);
    }
    uint64_t *const sides[] = {&extent->x, &extent->y, &extent->z};
    const size_t count = rules.three_sides ? 3 : 2;
    const char *rest = text;
    for (size_t i = 0; i < count; i++) {
        const size_t length = strcspn(rest, "xX");
        if (length == 0 || length >= LIST_ITEM_BYTES ||
            (rest[length] == '\0') != (i == count - 1)) {
            return FAIL(error, ERROR_INPUT, "'%s' is neither one number nor %s", text,
                        rules.three_sides ? "three, as in 16x4096x1024" : "two, as in 32x8");
        }
        char side[LIST_ITEM_BYTES];
        snprintf(side, sizeof side, "%.*s", (int)length, rest);
        TRY(parse_side(side, rules, sides[i], error));
        rest += length + 1;
    }
    return true;
}

static bool add_extent(struct extent_list *list, struct extent extent, bool in_range,
                       struct error *error) {
    size_t i = 0;
    while (i < list->count &&
           (list->items[i].x != extent.x || list->items[i].y != extent.y ||
            list->items[i].z != extent.z || list->items[i].share != extent.share)) {
        i++;
    }
    if (i == LIST_LIMIT) {
        return too_long(error);
    }
    list->in_range[i] = in_range && (i == list->count || list->in_range[i]);
    list->items[i] = extent;
    list->count += i == list->count;
    return true;
}

static bool add_range(struct extent_list *list, const char *from, const char *to,
                      struct extent_rules rules, struct error *error) {
    struct extent_rules plain = {.min = rules.min, .max = rules.max};
    struct extent step;
    struct extent end;
    TRY(parse_extent(from, plain, &step, error) && parse_extent(to, plain, &end, error));
    if (step.x > end.x) {
        return FAIL(error, ERROR_INPUT, "the range %s..%s runs backwards", from, to);
    }
    for (; step.x < end.x; step.x *= 2) {
        TRY(add_extent(list, step, true, error));
    }
    return add_extent(list, end, true, error);
}

bool parse_extents(const char *text, struct extent_rules rules, struct extent_list *list,
                   struct error *error) {
    struct split_list split;
    TRY(list_split(text, &split, error));
    list->count = 0;
    for (size_t i = 0; i < split.count; i++) {
        char *item = split.items[i];
        char *dots = strstr(item, "..");
        if (dots) {
            *dots = '\0';
            TRY(add_range(list, item, dots + 2, rules, error));
        } else {
            struct extent extent;
            TRY(parse_extent(item, rules, &extent, error) &&
                add_extent(list, extent, false, error));
        }
    }
    return true;
}

static const char *name_at(const char *const *names, size_t stride, int index) {
    return *(const char *const *)((const char *)names + stride * (size_t)index);
}

bool parse_name(const char *text, const char *const *names, size_t stride, int *index,
                struct error *error) {
    for (*index = 0; name_at(names, stride, *index); ++*index) {
        if (strcasecmp(text, name_at(names, stride, *index)) == 0) {
            return true;
        }
    }
    error_record(error, ERROR_INPUT, "'%.64s' is not one of:", text);
    for (int i = 0; i < *index; i++) {
        error_append(error, " %s", name_at(names, stride, i));
    }
    return false;
}
