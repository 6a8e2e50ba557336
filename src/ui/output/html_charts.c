#include "ui/output/html_charts.h"

#include "ui/output/safe_text.h"
#include "ui/tables/pass_chart.h"

#include <math.h>

const char html_chart_style[] =
    ".bar{display:flex;height:2em;gap:1px}.bar "
    "span{color:#fff;font-size:13px;line-height:30px;text-align:center;white-space:nowrap;overflow:"
    "hidden}\n"
    ".hosts{display:flex;flex-wrap:wrap;gap:4px 12px;font-size:11px}.hosts div{line-height:1.2}\n"
    "i{display:inline-block;width:12px;height:12px;margin-right:1px;background:#eaeef2;vertical-"
    "align:middle}\n"
    ".h0{background:#b6cfe8}.h1{background:#e3e3b0}.h2{background:#f5c66b}.h3{background:#ec8335}."
    "h4{background:#cf222e}\n"
    "i.named{outline:2px solid #1f2328}svg{width:100%;font-size:11px}\n";

void html_add_step_bar(Text *page, const Table *efficiency)
{
    static const char *const colours[] = {
        [PART_MATH_AT_PEAK] = "#0550ae", [PART_SLOW_MATH] = "#2f74c9",
        [PART_MATH] = "#0550ae",         [PART_OTHER_KERNELS] = "#4f86b8",
        [PART_KERNELS] = "#0550ae",      [PART_TRANSFER] = "#8250df",
        [PART_BUBBLE] = "#b35900",       [PART_STRAGGLERS] = "#cf222e",
        [PART_HOST] = "#59636e",         [PART_UNKNOWN] = "#59636e"};
    text_add(page, "<div class=\"bar\">\n");
    for (size_t i = 0; i < efficiency->count; i++) {
        const PartRow *part = table_row(efficiency, i);
        Text label = {0};
        html_add(&label, str_text(part->name));
        text_addf(page, "<span style=\"flex:%.4f;background:%s\" title=\"%s\">%s</span>\n",
                  fmax(0, part->share), colours[part->kind], label.bytes,
                  part->share * 130 > (double)label.length ? label.bytes : "");
        text_free(&label);
    }
    text_add(page, "</div>\n");
}

static void add_host_cells(Text *page, const Workspace *workspace, const Machine *host,
                           Metric metric, Span scale)
{
    enum { LEVELS = 5 };
    text_add(page, "<div>");
    html_add(page, host->name ? str_text(host->name) : "host unknown");
    text_add(page, "<br>");
    VEC_EACH (index, host->ranks) {
        const Rank *rank = &workspace->job->ranks.items[*index];
        int64_t value = rank->mean.of[metric];
        text_add(page, "<i class=\"");
        if (is_known(value))
            text_addf(page, "h%d",
                      (int)fmin(LEVELS - 1,
                                ratio_of(value - scale.start, scale.end - scale.start) * LEVELS));
        text_addf(page, "%s\" title=\"rank %d: %s\"></i>",
                  verdict_causes_of(workspace->verdict, rank) ? " named" : "", rank->id,
                  is_known(value) ? duration_text(value).text : "unknown");
    }
    text_add(page, "</div>\n");
}

void html_add_heat_map(Text *page, const Workspace *workspace)
{
    const Job *job = workspace->job;
    Metric metric = telling_metric(workspace);
    Span scale = {INT64_MAX, INT64_MIN};
    VEC_EACH (rank, job->ranks)
        if (is_known(rank->mean.of[metric]))
            scale = (Span){min64(scale.start, rank->mean.of[metric]),
                           max64(scale.end, rank->mean.of[metric])};
    if (job->ranks.count < 2 || scale.start > scale.end)
        return;
    scale.end = max64(scale.end, scale.start + max64(1, step_share(job, LEAST_HEAT_RANGE)));
    text_addf(page, "<h2>Heat map by host: %s, mean per step</h2>\n<p>%s ",
              figure_column(metric)->title, duration_text(scale.start).text);
    text_addf(page,
              "<i class=\"h0\"></i><i class=\"h1\"></i><i class=\"h2\"></i><i class=\"h3\"></i><i "
              "class=\"h4\"></i> %s. "
              "Each square is a rank.%s</p>\n<div class=\"hosts\">\n",
              duration_text(scale.end).text,
              workspace->verdict->stragglers.count ? " The verdict names those with a frame." : "");
    VEC_EACH (host, job->hosts)
        add_host_cells(page, workspace, host, metric, scale);
    text_add(page, "</div>\n");
}

enum { CHART_LEFT = 110, CHART_WIDTH = 850, LANE_HEIGHT = 24, MOST_PASSES = 8000 };

static void add_stage(Text *page, const Table *table, const PassChart *chart, size_t number)
{
    const ChartStage *stage = &chart->stages[number];
    int y = (int)number * LANE_HEIGHT;
    double scale = ratio_of(CHART_WIDTH, chart->span.end - chart->span.start);
    text_addf(page, "<text y=\"%d\">stage %zu, ", y + 15, number);
    if (stage->rank == NONE)
        text_add(page, "not in the capture</text>\n");
    else
        text_addf(page, "rank %d</text>\n", table_rank(table, stage->rank)->id);
    size_t end = min_size(stage->end, stage->first + MOST_PASSES / table->job->stage_count);
    for (size_t row = stage->first; row < end; row++) {
        const PipelinePass *pass = table_row(table, row);
        double x =
            CHART_LEFT + (double)(pass->span.start + stage->shift - chart->span.start) * scale;
        double width = (double)(pass->span.end - pass->span.start) * scale;
        text_addf(page, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"20\" fill=\"%s\"/>", x,
                  y, fmax(0.3, width - 1), pass->backward ? "#1a7f37" : "#0550ae");
        if (width >= (pass->microbatch < 9 ? 17 : 24))
            text_addf(page, "<text x=\"%.1f\" y=\"%d\" fill=\"#fff\">%c%u%s</text>", x + 1, y + 15,
                      pass->backward ? 'B' : 'F', pass->microbatch + 1, pass->estimated ? "?" : "");
        text_add(page, "\n");
    }
    if (end < stage->end)
        text_addf(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%zu more passes</text>\n",
                  CHART_LEFT + CHART_WIDTH, y + 15, stage->end - end);
}

void html_add_pipeline(Text *page, Workspace *workspace)
{
    const Job *job = workspace->job;
    Table *table = table_build(&pipeline_table, workspace, job, WHOLE_JOB, NULL, &(Error){0});
    if (table && table->count) {
        PassChart chart = pass_chart_around(table, first_pass_to_show(table));
        text_addf(page,
                  "<h2>Pipeline, one step of one replica</h2>\n<p>Forward passes (F) are blue, and "
                  "backward passes (B) green. The chart is %s wide.%s</p>\n<svg viewBox=\"0 0 %d "
                  "%zu\">\n",
                  duration_text(chart.span.end - chart.span.start).text,
                  chart.is_aligned ? "" : " The clocks of the stages are not aligned.",
                  CHART_LEFT + CHART_WIDTH, job->stage_count * LANE_HEIGHT);
        for (size_t i = 0; i < job->stage_count; i++)
            add_stage(page, table, &chart, i);
        text_add(page, "</svg>\n");
        free(chart.stages);
    }
    table_free(table);
}
