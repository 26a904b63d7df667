/* The reader of JSON, against Jansson's. */
#include "check.h"
#include "table/json_text.h"

static const char DOCUMENT[] =
    " {\"a\":[0,-0,-12,9223372036854775807,-9223372036854775808,0.1,-1.5E+3,5e-324,1e-400,\r\n"
    "1.7976931348623157e308,9007199254740993.0],\"\":{},\"b\\n\" :\t[[],true,false,null],"
    "\"c\":\"\\\"\\\\\\/\\b\\f\\r\\t\\u0001\\u00e9\\u20AC\\ud83d\\uDE00 é\"} ";

static bool agrees_with_jansson(const char *text, size_t size) {
    json_t *ours, *theirs = json_loadb(text, size, JSON_DECODE_ANY, NULL);
    credo_status status = cr_parse_json((cr_text){text, size}, &ours);
    if (theirs ? !json_equal(ours, theirs) : status != CREDO_EDATA || ours)
        fail_msg("%.*s", (int)size, text);
    json_decref(ours);
    json_decref(theirs);
    return status == CREDO_OK;
}

TEST(every_start_and_every_change_of_a_byte_is_read_or_refused_as_by_jansson) {
    size_t size = strlen(DOCUMENT);
    assert_true(agrees_with_jansson(DOCUMENT, size));
    for (size_t at = 0; at < size; at++) {
        char text[sizeof DOCUMENT];
        memcpy(text, DOCUMENT, sizeof text);
        agrees_with_jansson(text, at);
        for (int byte = 1; byte < 256; byte++) {
            text[at] = (char)byte;
            agrees_with_jansson(text, size);
        }
        json_t *value;
        text[at] = '\0';
        assert_int_equal(cr_parse_json((cr_text){text, size}, &value), CREDO_EDATA);
    }
}

TEST(deep_nesting_is_refused) {
    static char text[1 << 20];
    json_t *value;
    memset(text, '[', sizeof text);
    assert_int_equal(cr_parse_json((cr_text){text, sizeof text}, &value), CREDO_EDATA);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_start_and_every_change_of_a_byte_is_read_or_refused_as_by_jansson),
        cmocka_unit_test(deep_nesting_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
