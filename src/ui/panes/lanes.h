/* What the timeline's keys (timeline.c) and its drawing (lanes.c) share. */
#ifndef RANKSCOPE_UI_PANES_LANES_H
#define RANKSCOPE_UI_PANES_LANES_H

#include "analysis/job/path.h"
#include "analysis/rank/coverage.h"
#include "model/slice.h"
#include "ui/panes/view.h"

/* Lanes of a device's coverage. Exposed and free time follow from these by subtraction. */
enum {
    COVER_COMPUTING,
    COVER_COMMUNICATION,
    COVER_BUSY,
    COVER_STREAMS,
    MOST_STREAMS = 16,
    MOST_THREADS = 8
};

typedef struct {
    const DeviceTrace *trace;
    uint32_t rank;
    bool aligned;
    int64_t shift; /* its time less the first rank's, for one moment */
    int32_t streams[MOST_STREAMS];
    bool communicates[MOST_STREAMS]; /* most of the stream's time does */
    size_t stream_count;
    Coverage coverage;
    Span extent; /* of its compute and communication */
} Device;

typedef struct {
    Device devices[1 + MOST_STACKED]; /* the view's own rank first */
    size_t device_count;
    Slice slice;                    /* the part of a large rank whose host calls are read */
    uint16_t threads[MOST_THREADS]; /* the busiest, as indices into HostCalls.threads */
    size_t thread_count;
    Str *thread_names; /* by that index */
    Span mark;         /* the op that a measurement starts from; its end is 0 without one */
    Coverage host;
    Path path;
    Span extent;       /* of the capture */
    int64_t from;      /* the left edge */
    int64_t pointer;   /* the time that panning has reached */
    uint32_t followed; /* the op that the window was last moved to show */
    int fitted;        /* how many times in a row the zoom was fitted, in a cycle of three */
} Timeline;

void timeline_draw(View *view, Rect *area);
/* NULL if no row is shown. */
const Op *timeline_selected(const View *view);

#endif
