#include "base/buffer.h"
#include "check.h"

#include <credo/online.h>
#include <stdlib.h>

static credo_online *create(size_t p, double alpha, double beta, double forget) {
    credo_online_options opts = {sizeof opts, alpha, beta, forget, 1};
    credo_online *online;
    CHECK_OK(credo_online_create(p, &opts, &online, err));
    return online;
}

/* The textbook posterior, from NumPy's inverse of 2 I + 25 X'X. */
TEST(six_points_give_the_batch_posterior) {
    const double y[] = {1.1, 1.9, 3.2, 3.8, 5.3, 5.7};
    FOR_EACH_ISA {
        credo_online *online = create(2, 2, 25, 1);
        for (int i = 0; i < 6; i++)
            CHECK_OK(credo_online_update(online, (double[]){1, i + 1}, y[i], err));
        double mean[2], covariance[4];
        credo_online_prediction at_ten;
        credo_online_mean(online, mean);
        credo_online_covariance(online, covariance);
        CHECK_OK(credo_online_predict(online, (double[]){1, 10}, &at_ten, err));
        CHECK_ABS(mean[0], 0.12663347, 1e-8);
        CHECK_ABS(sqrt(covariance[3]), 0.04643997, 1e-8);
        CHECK_ABS(at_ten.mean, 9.75999943, 1e-8);
        CHECK_ABS(at_ten.sd, 0.37281903, 1e-8);
        CHECK_ABS(at_ten.sd_model, 0.31463316, 1e-8);
        credo_online_free(online);
    }
}

/* No row tells the intercept from the two dummies, so along (1, -1, -1) the prior is all there is.
 */
TEST(forgetting_leaves_the_prior_whole) {
    FOR_EACH_ISA {
        credo_online *online = create(3, 4, 1, 0.9);
        for (int i = 0; i < 20000; i++) {
            CHECK_OK(credo_online_update(online, (double[]){1, i % 2, !(i % 2)}, i % 2, err));
            if (i % 331) continue;
            credo_online_prediction unseen;
            CHECK_OK(credo_online_predict(online, (double[]){1, -1, -1}, &unseen, err));
            CHECK_ABS(unseen.mean, 0, 1e-12);
            CHECK_REL(unseen.sd_model, sqrt(3.0 / 4), 1e-12);
        }
        credo_online_free(online);
    }
}

/* The rows (1, 1) and (1, -1) in turn make X'X = n I. */
TEST(ten_million_updates_do_not_drift) {
    enum { ROWS = 10 * 1000 * 1000 };
    credo_online *online = create(2, 1, 1, 1);
    for (int i = 0; i < ROWS; i++) {
        double x[] = {1, i % 2 ? 1 : -1};
        credo_online_update(online, x, 3 + 2 * x[1] + (i & 2 ? 1 : -1), NULL);
    }
    double mean[2], covariance[4];
    credo_online_mean(online, mean);
    credo_online_covariance(online, covariance);
    CHECK_REL(mean[0], 3.0 * ROWS / (ROWS + 1), 1e-11);
    CHECK_REL(mean[1], 2.0 * ROWS / (ROWS + 1), 1e-11);
    CHECK_REL(covariance[3], 1.0 / (ROWS + 1), 1e-11);
    credo_online_free(online);
}

TEST(a_bad_row_changes_nothing_and_a_copy_draws_the_same) {
    credo_online *online = create(2, 1, 1, 0.5), *copy;
    cr_buffer bytes = {0};
    double draws[2][2];
    CHECK_OK(credo_online_update(online, (double[]){1, 2}, 3, err));
    CHECK_OK(credo_online_write(online, cr_buffer_writer(&bytes), err));
    assert_int_equal(credo_online_update(online, (double[]){1, NAN}, 3, NULL), CREDO_EDATA);
    assert_int_equal(credo_online_update(online, (double[]){1, 2}, INFINITY, NULL), CREDO_EDATA);
    assert_int_equal(credo_online_read(bytes.data, bytes.size - 1, &copy, NULL), CREDO_EDATA);
    CHECK_OK(credo_online_read(bytes.data, bytes.size, &copy, err));
    credo_online_sample(online, draws[0]);
    credo_online_sample(copy, draws[1]);
    assert_memory_equal(draws[0], draws[1], sizeof *draws);
    cr_buffer_free(&bytes);
    credo_online_free(copy);
    credo_online_free(online);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(six_points_give_the_batch_posterior),
        cmocka_unit_test(forgetting_leaves_the_prior_whole),
        cmocka_unit_test(ten_million_updates_do_not_drift),
        cmocka_unit_test(a_bad_row_changes_nothing_and_a_copy_draws_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
