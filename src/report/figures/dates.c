#include "report/figures/dates.h"

#include "base/text.h"

#include <math.h>

enum { SECONDS_IN_DAY = 86400, FIRST_YEAR = 1900 };

struct tm cr_calendar(double days) {
    struct tm date = {0};
    time_t seconds = (time_t)floor(fmin(fmax(days, -1e9), 1e9)) * SECONDS_IN_DAY;
    gmtime_r(&seconds, &date);
    return date;
}

double cr_days(int year, int month, int day) {
    return (double)timegm(&(struct tm){.tm_year = year, .tm_mon = month, .tm_mday = day}) /
           SECONDS_IN_DAY;
}

cr_shown cr_show_date(double days, cr_date_detail detail) {
    cr_shown shown;
    struct tm date = cr_calendar(days);
    int length = cr_format(shown.text, sizeof shown.text, "%d-%02d-%02d", date.tm_year + FIRST_YEAR,
                           date.tm_mon + 1, date.tm_mday);
    shown.text[length - 3 * (CR_DAY - (int)detail)] = '\0';
    return shown;
}

cr_shown cr_show_whole(double value) {
    cr_shown shown = cr_show_count(value + 0.0);
    if (fabs(value) < 1e4) cr_format(shown.text, sizeof shown.text, "%.0f", value + 0.0);
    return shown;
}
