/* Values on an axis, where cr_show() would not do. */
#ifndef CR_REPORT_FIGURES_DATES_H
#define CR_REPORT_FIGURES_DATES_H

#include "report/numbers.h"

#include <time.h>

/* Days since 1970, as a calendar date and back. */
struct tm cr_calendar(double days);
double cr_days(int year, int month, int day); /* As in struct tm, and they may overflow. */

typedef enum { CR_YEAR = 1, CR_MONTH, CR_DAY } cr_date_detail;
cr_shown cr_show_date(double days, cr_date_detail detail); /* 2024, 2024-03, 2024-03-01 */

/* As cr_show_count(), but without a comma in what may be a year. */
cr_shown cr_show_whole(double value);

#endif
