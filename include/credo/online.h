/* A linear model that learns one row at a time: y = w'x + noise, with w ~ N(0, I / alpha) and noise
 * of precision beta. There is no intercept but a feature that is always 1. */
#ifndef CREDO_ONLINE_H
#define CREDO_ONLINE_H

#include <credo/base.h>

typedef struct credo_online credo_online; /* One thread at a time, for questions too. */

typedef struct {
    size_t struct_size;
    double alpha, beta; /* Default 1. */
    double forget;      /* Each row discounts those before it, never the prior, by this factor. */
    uint64_t seed;      /* Models that compete for draws need different ones. */
} credo_online_options;

/** Each call below is O(p^2) for p features. With forgetting, add an O(p^3) step that comes the
 *  more rarely the nearer `forget` is to 1, and the more the rows outweigh the prior. */
CREDO_API credo_status credo_online_create(size_t features, const credo_online_options *opts,
                                           credo_online **out, credo_error *err);
CREDO_API void credo_online_free(credo_online *online);

CREDO_API size_t credo_online_features(const credo_online *online);
CREDO_API uint64_t credo_online_rows(const credo_online *online);

/** CREDO_EDATA, with nothing changed, if the row is not finite. */
CREDO_API credo_status credo_online_update(credo_online *online, const double *x, double y,
                                           credo_error *err);

typedef struct {
    double mean;
    double sd;       /* Of a new observation. */
    double sd_model; /* Of the mean. */
} credo_online_prediction;

CREDO_API credo_status credo_online_predict(credo_online *online, const double *x,
                                            credo_online_prediction *out, credo_error *err);

/** The weights' posterior mean (p values), and their next draw (p), as Thompson sampling needs. */
CREDO_API void credo_online_mean(credo_online *online, double *weights);
CREDO_API void credo_online_sample(credo_online *online, double *weights);

/** Their posterior covariance (p x p), in O(p^3). */
CREDO_API void credo_online_covariance(credo_online *online, double *covariance);

/** The whole state, that of the draws too, for a machine of the same byte order. */
CREDO_API credo_status credo_online_write(const credo_online *online, credo_writer to,
                                          credo_error *err);
CREDO_API credo_status credo_online_read(const void *bytes, size_t size, credo_online **out,
                                         credo_error *err);

#endif
