/* The links between ranks, and the clocks of their hosts. */
#include "analysis/job/clocks.h"
#include "analysis/job/links.h"
#include "base/key_index.h"
#include "ui/tables/tables.h"

#include <math.h>

static bool build_links(Table *table, Error *error)
{
    (void)error;
    const Job *job = table->job;
    LinkUses uses = links_measure(job, &table->steps);
    KeyIndex keys = {0};
    VEC_EACH (use, uses) {
        if (!table_has_rank(table, use->rank))
            continue;
        int64_t key[] = {use->rank, use->peer, use->link};
        uint32_t index = key_index_add(&keys, key, sizeof key);
        if (index == table->count)
            table_add(table, &(LinkRow){.place = {use->rank, NONE, NONE, NONE},
                                        .link = intern(job_platform(job)->words.links[use->link]),
                                        .source = table_rank(table, use->rank)->id,
                                        .destination = use->peer < 0 ? UNKNOWN : use->peer,
                                        .relative = NAN});
        LinkRow *row = (LinkRow *)(void *)table->rows + index;
        row->bytes += use->bytes;
        row->time += use->time;
        if (link_is_timed(use) || link_is_slow(use))
            row->relative = fmin(row->relative, link_speed(use) / use->usual);
    }
    if (!table->count)
        table->note = intern(job_content_advice(job, job->op_count ? HAS_COMM_TASKS : HAS_COMM));
    key_index_free(&keys);
    VEC_FREE(uses);
    return true;
}

static Value get_speed(const Table *table, const void *row, size_t argument)
{
    (void)table, (void)argument;
    return real_value(ratio_of(((const LinkRow *)row)->bytes, ((const LinkRow *)row)->time));
}

static Value get_peer_host(const Table *table, const void *row, size_t argument)
{
    (void)argument;
    int64_t id = ((const LinkRow *)row)->destination;
    uint32_t peer = is_known(id) ? job_find_rank(table->job, (int32_t)id) : NONE;
    return str_value(peer == NONE ? 0
                                  : table->job->hosts.items[table_rank(table, peer)->host].name);
}

static const Column link_columns[] = {
    {.key = "src",
     .title = "From",
     .type = TYPE_ID,
     .fit = FIT_ALWAYS,
     .help = "The rank whose tasks these are. The data may flow either way.",
     .argument = offsetof(LinkRow, source)},
    {.key = "dst",
     .title = "To",
     .type = TYPE_ID,
     .fit = FIT_ALWAYS,
     .help = "Its peer, as a global rank.",
     .argument = offsetof(LinkRow, destination)},
    {.key = "link",
     .title = "Link",
     .type = TYPE_TEXT,
     .fit = FIT_ALWAYS,
     .help = "Its type, in the vendor's words. RDMA is between servers.",
     .argument = offsetof(LinkRow, link)},
    {.key = "bytes",
     .title = "Bytes",
     .type = TYPE_BYTES,
     .fit = FIT_80,
     .help = "Bytes moved.",
     .argument = offsetof(LinkRow, bytes)},
    {.key = "time_us",
     .title = "Time",
     .type = TYPE_TIME,
     .fit = FIT_80,
     .help = "Summed time of those transfers.",
     .argument = offsetof(LinkRow, time)},
    {.key = "gb_per_s",
     .title = "GB/s",
     .type = TYPE_REAL,
     .fit = FIT_ALWAYS,
     .help = "Bytes over time, in 10^9 bytes a second.",
     .get = get_speed},
    {.key = "relative",
     .title = "Of usual",
     .type = TYPE_RATIO,
     .fit = FIT_80,
     .help =
         "Its speed against the median of links of its type and message size; the lowest over its "
         "groups. Unknown where its transfers also hold waits for a late rank.",
     .argument = offsetof(LinkRow, relative)},
    HOST_COLUMN(FIT_80),
    {.key = "to_host",
     .title = "To host",
     .type = TYPE_TEXT,
     .fit = FIT_80,
     .help = "The peer's machine.",
     .get = get_peer_host,
     .only_in_panes = true},
};

const TableDef links_table = {.name = "links",
                              .title = "Links",
                              .help = "Bandwidth between each pair of ranks",
                              COLUMNS(link_columns),
                              .row_size = sizeof(LinkRow),
                              .origin = FROM_JOB,
                              .build = build_links,
                              .place = place_first,
                              .top = "bytes"};

typedef struct {
    Place place;
    int64_t ranks, offset, error, delay;
} HostRow;

static bool build_hosts(Table *table, Error *error)
{
    (void)error;
    for (uint32_t host = 0; host < table->job->hosts.count; host++) {
        const Indices *ranks = &table->job->hosts.items[host].ranks;
        HostClock clock = host_offset(table->job, host);
        HostRow row = {.place = NOWHERE,
                       .ranks = (int64_t)ranks->count,
                       .offset = clock.offset,
                       .error = clock.error,
                       .delay = UNKNOWN};
        VEC_EACH (rank, *ranks) {
            int64_t delay = table_rank(table, *rank)->mean.of[METRIC_DELAY];
            if (table_has_rank(table, *rank) && (row.place.rank == NONE || delay > row.delay)) {
                row.place.rank = *rank;
                row.delay = delay;
            }
        }
        if (row.place.rank != NONE)
            table_add(table, &row);
    }
    return true;
}

static const Column host_columns[] = {
    HOST_COLUMN(FIT_ALWAYS),
    {.key = "rank_count",
     .title = "Ranks",
     .type = TYPE_COUNT,
     .fit = FIT_ALWAYS,
     .help = "Ranks loaded from this host.",
     .argument = offsetof(HostRow, ranks)},
    {.key = "delay_us",
     .title = "Delays others",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "The most that one of them delays the job.",
     .argument = offsetof(HostRow, delay)},
    {.key = "clock_offset_us",
     .title = "Clock offset",
     .type = TYPE_DELTA,
     .fit = FIT_ALWAYS,
     .help = "Its clock less the first host's, from the ends of matched ops; unknown if none ties "
             "them.",
     .argument = offsetof(HostRow, offset)},
    {.key = "clock_error_us",
     .title = "Error",
     .type = TYPE_TIME,
     .fit = FIT_ALWAYS,
     .help = "Typical distance between matched ends once aligned.",
     .argument = offsetof(HostRow, error)},
};

const TableDef hosts_table = {.name = "hosts",
                              .title = "Hosts",
                              .help = "Each host's clock offset and its error",
                              COLUMNS(host_columns),
                              .row_size = sizeof(HostRow),
                              .origin = FROM_JOB,
                              .build = build_hosts,
                              .place = place_first,
                              .order = "delay_us"};
