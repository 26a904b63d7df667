/* Numbers as people read them. Each returns its text by value, so use it within the expression:
 * printf("%s", cr_show(x).text). What is undefined shows as "-". */
#ifndef CR_REPORT_NUMBERS_H
#define CR_REPORT_NUMBERS_H

typedef struct {
    char text[48];
} cr_shown;

cr_shown cr_show(double value); /* Four significant digits. */
/* With enough digits to show two or three of `uncertainty`. */
cr_shown cr_show_within(double value, double uncertainty);
cr_shown cr_show_count(double count);             /* 1,234,567 */
cr_shown cr_show_probability(double probability); /* 0.123, 4.2e-07, >0.999 */
cr_shown cr_show_percent(double fraction);        /* 95%, 99.9% */
cr_shown cr_show_exp(double log_value);           /* exp() of it, such as 3.1e+4210. */

/* Kass and Raftery's (1995) words for a Bayes factor, whichever side it favours. */
const char *cr_evidence_wording(double log_bayes_factor);

#endif
