/* The passes of a fit as questions to shards: for summaries, whose answers are unsolved models, and
 * for the likelihoods of classify/distributed.h. */
#include "model/cluster.h"

#include "base/error.h"
#include "model/classify/distributed.h"
#include "model/classify/families.h"

#include <stdlib.h>

static const credo_load_options READ_UNSOLVED = {sizeof READ_UNSOLVED, .summary_only = true};
static const credo_update_options MERGE_UNSOLVED = {sizeof MERGE_UNSOLVED, .summary_only = true};

static credo_status read_unsolved(credo_bytes bytes, credo_model **out, credo_error *err) {
    return credo_model_read(bytes.data, bytes.size, &READ_UNSOLVED, out, err);
}

/* Replaces `*total` with the model of its rows and those of `more`. */
static credo_status merge_into(credo_model **total, const credo_model *more, credo_error *err) {
    credo_model *before = *total;
    credo_status status =
        credo_merge((const credo_model *[]){before, more}, 2, &MERGE_UNSOLVED, total, err);
    credo_model_free(before);
    return status;
}

static credo_status summarise(const json_t *about, credo_table *shard, const credo_run *run,
                              credo_model **out, credo_error *err) {
    const cr_family *family = cr_family_with_id(cr_json_get_text(about, "family"));
    if (!family) return cr_damaged_message(err);
    CR_TRY(cr_model_create(family, NULL, NULL, out, err));
    credo_model *model = *out;
    cr_scan_totals totals = {0};
    model->summary_only = true;
    CR_TRY(cr_design_from_json(json_object_get(about, "design"), &model->design, err));
    CR_TRY(family->store->learn(model, NULL, shard, 1, run, &totals, err));
    model->rows_dropped = totals.rows_dropped;
    if (totals.rows_dropped > totals.rows_read / 2)
        model->culprits = cr_arena_printf(&model->arena, "%s in one shard", totals.culprits);
    return model->arena.failed ? cr_no_memory(err) : CREDO_OK;
}

/* One tidy summary, which blames the gaps that the first of them does. */
static credo_status write_sum(credo_model *const *models, size_t count, cr_buffer *out,
                              credo_error *err) {
    credo_model *sum;
    CR_TRY(credo_merge((const credo_model *const *)models, count, &MERGE_UNSOLVED, &sum, err));
    for (size_t i = 0; i < count && !sum->culprits; i++) sum->culprits = models[i]->culprits;
    credo_status status = credo_model_write(sum, cr_buffer_writer(out), err);
    credo_model_free(sum);
    return status;
}

static credo_status answer_summary(cr_question question, credo_table *shard, const credo_run *run,
                                   cr_buffer *out, credo_error *err) {
    credo_model *model = NULL;
    credo_status status = summarise(question.about, shard, run, &model, err);
    if (status == CREDO_OK) status = write_sum(&model, 1, out, err);
    credo_model_free(model);
    return status;
}

static credo_status add_summaries(cr_question question, const credo_bytes *answers, size_t count,
                                  cr_buffer *out, credo_error *err) {
    (void)question;
    cr_arena arena = {0};
    credo_model **models = CR_NEW(&arena, credo_model *, count);
    credo_status status = models ? CREDO_OK : cr_no_memory(err);
    for (size_t i = 0; status == CREDO_OK && i < count; i++)
        status = read_unsolved(answers[i], &models[i], err);
    if (status == CREDO_OK) status = write_sum(models, count, out, err);
    for (size_t i = 0; models && i < count; i++) credo_model_free(models[i]);
    cr_arena_free(&arena);
    return status;
}

/* The data of a question for a likelihood is the summary, as a part, and then the point. */
static credo_status take_summary(credo_bytes *data, credo_model **out, credo_error *err) {
    credo_bytes summary;
    CR_TRY(cr_take_part(data, &summary, err));
    return read_unsolved(summary, out, err);
}

static credo_status answer_likelihood(cr_question question, credo_table *shard,
                                      const credo_run *run, cr_buffer *out, credo_error *err) {
    credo_model *summary = NULL;
    credo_status status = take_summary(&question.data, &summary, err);
    if (status == CREDO_OK)
        status =
            cr_distributed_pass(summary, question.data, shard, run, cr_buffer_writer(out), err);
    credo_model_free(summary);
    return status;
}

static credo_status add_likelihoods(cr_question question, const credo_bytes *answers, size_t count,
                                    cr_buffer *out, credo_error *err) {
    credo_model *summary = NULL;
    credo_status status = take_summary(&question.data, &summary, err);
    if (status == CREDO_OK)
        status = cr_distributed_add(summary, answers, count, cr_buffer_writer(out), err);
    credo_model_free(summary);
    return status;
}

static credo_status ask_for_summary(const credo_model *model, const credo_table *table,
                                    credo_model **out, credo_error *err) {
    cr_question question = {.about = json_pack("{ss so}", "family", model->family->id, "design",
                                               cr_design_to_json(model->design))};
    cr_buffer answer = {0};
    credo_status status = cr_ask_shards(table, CR_ASK_SUMMARY, question,
                                        cr_design_about(model->design)->columns, &answer, err);
    if (status == CREDO_OK) status = read_unsolved(cr_bytes_of(&answer), out, err);
    cr_buffer_free(&answer);
    return status;
}

static credo_status newton_round(cr_distributed *newton, credo_bytes summary, credo_strings columns,
                                 const credo_table *table, const credo_run *run,
                                 credo_model **found, credo_error *err) {
    cr_buffer data = {0}, answer = {0};
    cr_put_part(&data, summary.data, summary.size);
    credo_status status = cr_distributed_point(newton, cr_buffer_writer(&data), err);
    if (status == CREDO_OK)
        status =
            cr_ask_shards(table, CR_ASK_LIKELIHOOD,
                          (cr_question){json_object(), cr_bytes_of(&data)}, columns, &answer, err);
    if (status == CREDO_OK)
        status = cr_distributed_step(newton, cr_bytes_of(&answer), run, found, err);
    cr_buffer_free(&data);
    cr_buffer_free(&answer);
    return status;
}

/* Replaces a logistic summary with the model that has its posterior. */
static credo_status find_mode(credo_model **model, const credo_table *table, const credo_run *run,
                              credo_error *err) {
    credo_model *summary = *model;
    credo_strings columns = cr_design_about(summary->design)->columns;
    cr_distributed *newton = NULL;
    cr_buffer bytes = {0};
    *model = NULL;
    credo_status status = credo_model_write(summary, cr_buffer_writer(&bytes), err);
    if (status == CREDO_OK) status = cr_distributed_create(summary, &newton, err);
    while (status == CREDO_OK && !*model)
        status = newton_round(newton, cr_bytes_of(&bytes), columns, table, run, model, err);
    cr_distributed_free(newton);
    cr_buffer_free(&bytes);
    credo_model_free(summary);
    return status;
}

static credo_status gather(credo_model *model, const credo_model *previous,
                           const credo_table *table, const credo_run *run, credo_model **out,
                           credo_error *err) {
    bool logistic = model->family == &cr_logistic_family;
    if (previous && logistic)
        return cr_fail(err, CREDO_EARG,
                       "a logistic model cannot be updated from a cluster; fit all the rows again");
    CR_TRY(ask_for_summary(model, table, out, err));
    CR_TRY(cr_design_check_strings(model->design, (*out)->design, err));
    model->rows_dropped += (*out)->rows_dropped;
    if ((double)(*out)->rows_dropped > model->family->store->rows((*out)->state, CR_ANY_PART))
        model->culprits = cr_arena_string(&model->arena, (*out)->culprits);
    if (model->arena.failed) return cr_no_memory(err);
    (*out)->prior = model->prior;
    if (previous) return merge_into(out, previous, err);
    if (!logistic || model->summary_only || !cr_model_has_rows(*out)) return CREDO_OK;
    return find_mode(out, table, run, err);
}

credo_status cr_learn_from_shards(credo_model *model, const credo_model *previous,
                                  credo_table *table, double forget, const credo_run *run,
                                  credo_error *err) {
    if (forget != 1)
        return cr_fail(err, CREDO_EARG,
                       "the rows of a cluster have no order, so nothing can be forgotten");
    credo_model *gathered = NULL;
    credo_status status = gather(model, previous, table, run, &gathered, err);
    if (status == CREDO_OK) {
        cr_design_free(model->design);
        model->design = gathered->design;
        model->state = gathered->state;
        gathered->design = NULL;
        gathered->state = NULL;
    }
    credo_model_free(gathered);
    return status;
}

static const cr_respondent *const RESPONDENTS[CR_N_TOPICS] = {
    [CR_ASK_LABELS] = &cr_label_respondent,
    [CR_ASK_SKETCHES] = &cr_sketch_respondent,
    [CR_ASK_SUMMARY] = &(const cr_respondent){answer_summary, add_summaries},
    [CR_ASK_LIKELIHOOD] = &(const cr_respondent){answer_likelihood, add_likelihoods},
};

static credo_status reply(credo_status status, cr_question question, cr_buffer *answer,
                          credo_writer to, credo_error *err) {
    if (status == CREDO_OK) status = cr_buffer_flush(answer, to, err);
    cr_buffer_free(answer);
    json_decref(question.about);
    return status;
}

credo_status credo_shard_answer(credo_bytes question, credo_table *shard, const credo_run *run,
                                credo_writer to, credo_error *err) {
    cr_topic topic;
    cr_question asked;
    cr_buffer answer = {0};
    credo_status status = cr_read_question(question, &topic, &asked, err);
    if (status == CREDO_OK) status = RESPONDENTS[topic]->answer(asked, shard, run, &answer, err);
    return reply(status, asked, &answer, to, err);
}

credo_status credo_shard_add(credo_bytes question, const credo_bytes *answers, size_t count,
                             credo_writer to, credo_error *err) {
    if (count == 0) return cr_fail(err, CREDO_EARG, "there are no answers to add");
    cr_topic topic;
    cr_question asked;
    cr_buffer answer = {0};
    credo_status status = cr_read_question(question, &topic, &asked, err);
    if (status == CREDO_OK) status = RESPONDENTS[topic]->add(asked, answers, count, &answer, err);
    return reply(status, asked, &answer, to, err);
}

credo_status credo_prediction_columns(const credo_model *model, const credo_table *table,
                                      credo_writer to, credo_error *err) {
    const cr_design_info *about = cr_design_about(model->design);
    bool *used = calloc(table->columns.count + 1, sizeof *used);
    if (!used) return cr_no_memory(err);
    /* Predictions do without the weights if the table lacks them. */
    if (about->weights) cr_mark_columns(table, (credo_strings){&about->weights, 1}, used, NULL);
    credo_status status = cr_mark_columns(table, about->inputs, used, err);
    if (status == CREDO_OK) status = to.write(to.context, used, table->columns.count, err);
    free(used);
    return status;
}
