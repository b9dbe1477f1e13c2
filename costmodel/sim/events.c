#include "costmodel/sim/events.h"

#include "base/checked.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { POLL_EVERY = 1 << 14 };

typedef struct lane {
    const ts_lane_type *type;
    void *context;
    struct lane *behind; /* in the one queue that it stands in */
    ts_task task;
    bool has_task, is_done;
    int waits_met;
    int64_t tasks, chunks_left, computed_round;
    double chunk_share, started;
} lane;

typedef struct {
    lane *first, *last;
} queue;

typedef struct {
    int64_t value;
    double last_rise_at;
    queue waiting;
} counter;

typedef struct {
    double free_at, busy_cycles;
    bool is_held;
    queue waiting;
    int64_t room_bytes, claimed_bytes;
    const char *name;
} resource;

/* The end of a lane's set-up or chunk, or without a lane the rise of a counter. */
typedef struct {
    double time;
    int64_t order;
    lane *lane;
    int counter;
    int64_t value;
} event;

struct ts_events {
    ts_arena *arena;
    const atomic_bool *cancel;
    bool out_of_memory;
    int counter_count, resource_count, lane_count, heap_count, heap_capacity;
    counter *counters;
    resource *resources;
    lane *lanes;
    event *heap;
    queue ready, out_of_turn;
    ts_pacing pacing;
    bool is_computing;
    int64_t round, order;
    double now;
};

ts_events *ts_events_new(ts_arena *arena, const atomic_bool *cancel) {
    ts_events *events = TS_NEW(arena, ts_events, 1);
    if (events)
        *events = (ts_events){.arena = arena, .cancel = cancel};
    return events;
}

/* Returns the array with a zeroed item more, or as it was if memory runs out. */
static void *appended(ts_events *events, void *items, int *count, size_t item_size) {
    char *grown = ts_arena_grow(events->arena, items, (size_t)*count, item_size);
    events->out_of_memory |= !grown;
    if (!grown)
        return items;
    memset(grown + (size_t)(*count)++ * item_size, 0, item_size);
    return grown;
}

/* For an array that also shrinks. */
static void *doubled(ts_events *events, void *items, int *capacity, size_t item_size) {
    int wanted = *capacity ? 2 * *capacity : 4;
    void *grown = ts_arena_alloc(events->arena, (size_t)wanted, item_size);
    events->out_of_memory |= !grown;
    if (!grown)
        return items;
    if (items)
        memcpy(grown, items, (size_t)*capacity * item_size);
    *capacity = wanted;
    return grown;
}

int ts_events_add_counters(ts_events *events, int count) {
    int first = events->counter_count;
    for (int i = 0; i < count; i++)
        events->counters = appended(events, events->counters, &events->counter_count, sizeof(counter));
    return first;
}

int ts_events_add_resource(ts_events *events, const char *name, int64_t room_bytes) {
    int id = events->resource_count;
    events->resources = appended(events, events->resources, &events->resource_count, sizeof(resource));
    events->out_of_memory |= !name;
    if (!events->out_of_memory)
        events->resources[id] = (resource){.room_bytes = room_bytes, .name = name};
    return id;
}

void ts_events_add_lane(ts_events *events, const ts_lane_type *type, void *context) {
    events->lanes = appended(events, events->lanes, &events->lane_count, sizeof(lane));
    if (!events->out_of_memory)
        events->lanes[events->lane_count - 1] = (lane){.type = type, .context = context};
}

void ts_entries_add(ts_events *events, ts_entries *list, ts_entry entry) {
    if (list->count == list->capacity)
        list->items = doubled(events, list->items, &list->capacity, sizeof entry);
    if (list->count < list->capacity)
        list->items[list->count++] = entry;
}

void ts_events_preset(ts_events *events, int id, int64_t value) {
    if (!events->out_of_memory)
        events->counters[id].value = value;
}

const char *ts_events_resource_name(const ts_events *events, int id) {
    return events->resources[id].name;
}

static void join(queue *line, lane *l) {
    l->behind = NULL;
    *(line->first ? &line->last->behind : &line->first) = l;
    line->last = l;
}

static void wake(ts_events *events, queue *line) {
    if (!line->first)
        return;
    *(events->ready.first ? &events->ready.last->behind : &events->ready.first) = line->first;
    events->ready.last = line->last;
    line->first = NULL;
}

static bool is_earlier(const event *a, const event *b) {
    return a->time < b->time || (a->time == b->time && a->order < b->order);
}

static void post(ts_events *events, event e) {
    if (events->heap_count == events->heap_capacity)
        events->heap = doubled(events, events->heap, &events->heap_capacity, sizeof e);
    if (events->out_of_memory)
        return;
    e.order = events->order++;
    int at = events->heap_count++;
    for (; at > 0 && is_earlier(&e, &events->heap[(at - 1) / 2]); at = (at - 1) / 2)
        events->heap[at] = events->heap[(at - 1) / 2];
    events->heap[at] = e;
}

static event take_earliest(ts_events *events) {
    event *heap = events->heap;
    event earliest = heap[0];
    event last = heap[--events->heap_count];
    int at = 0;
    for (int child = 1; child < events->heap_count; child = 2 * at + 1) {
        child += child + 1 < events->heap_count && is_earlier(&heap[child + 1], &heap[child]);
        if (!is_earlier(&heap[child], &last))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    return earliest;
}

static void raise_counter(ts_events *events, int id, int64_t value) {
    counter *c = &events->counters[id];
    if (value <= c->value)
        return;
    c->value = value;
    wake(events, &c->waiting);
}

static ts_status located(const lane *l, ts_status status, ts_error *err) {
    if (status == TS_EINPUT || status == TS_ERANGE)
        l->type->locate(l->context, err);
    return status;
}

static ts_status fetch_task(ts_events *events, lane *l, ts_error *err) {
    ts_task *task = &l->task;
    task->waits.count = task->holds.count = task->claims.count = task->uses.count = task->signals.count = 0;
    task->setup_cycles = task->least_cycles = 0;
    task->computes = false;
    l->waits_met = 0;
    l->has_task = false;
    TS_TRY(located(l, l->type->next(l->context, task, &l->has_task, err), err));
    l->is_done = !l->has_task;
    l->tasks += l->has_task;
    return events->out_of_memory ? TS_NO_MEMORY(err) : TS_OK;
}

/* Takes the task's room, and notes how busy it keeps each resource. */
static ts_status book(ts_events *events, const lane *l, ts_error *err) {
    const ts_task *task = &l->task;
    for (int i = 0; i < task->claims.count; i++) {
        resource *r = &events->resources[task->claims.items[i].id];
        if (!ts_add(r->claimed_bytes, task->claims.items[i].value, &r->claimed_bytes))
            r->claimed_bytes = INT64_MAX;
        if (r->claimed_bytes > r->room_bytes)
            return located(l,
                           TS_FAIL(err, TS_EINPUT,
                                   "over capacity: '%s' would hold %" PRId64
                                   " bytes, and has room for %" PRId64,
                                   r->name, r->claimed_bytes, r->room_bytes),
                           err);
    }
    for (int i = 0; i < task->holds.count; i++)
        events->resources[task->holds.items[i].id].busy_cycles += task->setup_cycles + task->least_cycles;
    for (int i = 0; i < task->uses.count; i++)
        events->resources[task->uses.items[i].id].busy_cycles += task->uses.items[i].cycles;
    return TS_OK;
}

/* The queue that the lane must stand in, or NULL if its task can start. */
static queue *obstacle(ts_events *events, lane *l) {
    const ts_task *task = &l->task;
    for (; l->waits_met < task->waits.count; l->waits_met++) {
        const ts_entry *wait = &task->waits.items[l->waits_met];
        if (events->counters[wait->id].value < wait->value)
            return &events->counters[wait->id].waiting;
    }
    if (events->pacing.takes_turns &&
        (task->computes != events->is_computing || (task->computes && l->computed_round == events->round)))
        return &events->out_of_turn;
    for (int i = 0; i < task->holds.count; i++)
        if (events->resources[task->holds.items[i].id].is_held)
            return &events->resources[task->holds.items[i].id].waiting;
    return NULL;
}

static ts_status try_to_start(ts_events *events, lane *l, ts_error *err) {
    if (!l->has_task)
        TS_TRY(fetch_task(events, l, err));
    if (l->is_done)
        return TS_OK;
    queue *line = obstacle(events, l);
    if (line) {
        join(line, l);
        return TS_OK;
    }
    const ts_task *task = &l->task;
    TS_TRY(book(events, l, err));
    if (l->type->start)
        TS_TRY(located(l, l->type->start(l->context, events->now, err), err));
    for (int i = 0; i < task->holds.count; i++)
        events->resources[task->holds.items[i].id].is_held = true;
    double longest = task->least_cycles;
    for (int i = 0; i < task->uses.count; i++)
        longest = fmax(longest, task->uses.items[i].cycles);
    /* A task that shares nothing gains nothing from being cut. */
    double chunks = task->uses.count ? ceil(longest / events->pacing.chunk_cycles) : longest > 0;
    l->chunks_left = (int64_t)fmin(chunks, 0x1p62);
    l->chunk_share = 1 / fmax(1, chunks);
    l->started = events->now;
    l->computed_round = events->round;
    post(events, (event){.time = events->now + task->setup_cycles, .lane = l});
    return TS_OK;
}

static void run_chunk(ts_events *events, lane *l) {
    const ts_entries *uses = &l->task.uses;
    double now = events->now;
    double end = now + l->task.least_cycles * l->chunk_share;
    for (int i = 0; i < uses->count; i++) {
        resource *r = &events->resources[uses->items[i].id];
        r->free_at = (r->free_at > now ? r->free_at : now) + uses->items[i].cycles * l->chunk_share;
        end = r->free_at > end ? r->free_at : end;
    }
    l->chunks_left--;
    post(events, (event){.time = end, .lane = l});
}

static void finish_task(ts_events *events, lane *l) {
    const ts_task *task = &l->task;
    if (l->type->finish)
        l->type->finish(l->context, l->started, events->now);
    for (int i = 0; i < task->holds.count; i++) {
        events->resources[task->holds.items[i].id].is_held = false;
        wake(events, &events->resources[task->holds.items[i].id].waiting);
    }
    for (int i = 0; i < task->signals.count; i++) {
        ts_entry signal = task->signals.items[i];
        counter *c = &events->counters[signal.id];
        c->last_rise_at = fmax(c->last_rise_at, events->now + signal.cycles);
        if (c->last_rise_at > events->now)
            post(events, (event){.time = c->last_rise_at, .counter = signal.id, .value = signal.value});
        else
            raise_counter(events, signal.id, signal.value);
    }
    l->has_task = false;
    join(&events->ready, l);
}

static void handle(ts_events *events, event e) {
    events->now = e.time;
    if (!e.lane)
        raise_counter(events, e.counter, e.value);
    else if (e.lane->chunks_left > 0)
        run_chunk(events, e.lane);
    else
        finish_task(events, e.lane);
}

static void change_turn(ts_events *events) {
    events->is_computing = !events->is_computing;
    if (events->is_computing) {
        events->round++;
        events->now += events->pacing.barrier_cycles;
    }
    wake(events, &events->out_of_turn);
}

static ts_status check_alive(const ts_events *events, int64_t steps, ts_error *err) {
    if (events->out_of_memory)
        return TS_NO_MEMORY(err);
    if (steps % POLL_EVERY == 0 && events->cancel && atomic_load(events->cancel))
        return TS_FAIL(err, TS_ECANCELLED, "interrupted");
    return TS_OK;
}

static ts_events_result sum_up(const ts_events *events) {
    ts_events_result result = {.cycles = events->now, .busiest = -1, .events = events->order};
    for (int r = 0; r < events->resource_count; r++) {
        /* Rounding must not pick among equals. */
        if (events->resources[r].busy_cycles > result.busiest_cycles * (1 + 1e-12)) {
            result.busiest = r;
            result.busiest_cycles = events->resources[r].busy_cycles;
        }
    }
    for (int l = 0; l < events->lane_count; l++)
        result.most_tasks = ts_max(result.most_tasks, events->lanes[l].tasks);
    return result;
}

ts_status ts_events_run(ts_events *events, ts_pacing pacing, ts_events_result *out, ts_error *err) {
    events->pacing = pacing;
    for (int l = 0; l < events->lane_count; l++)
        join(&events->ready, &events->lanes[l]);
    for (int64_t steps = 0;; steps++) {
        TS_TRY(check_alive(events, steps, err));
        lane *l = events->ready.first;
        if (l) {
            events->ready.first = l->behind;
            TS_TRY(try_to_start(events, l, err));
        } else if (events->heap_count > 0) {
            handle(events, take_earliest(events));
        } else if (events->out_of_turn.first) {
            change_turn(events);
        } else {
            break;
        }
    }
    for (int i = 0; i < events->lane_count; i++) {
        const lane *l = &events->lanes[i];
        if (!l->is_done)
            return located(l,
                           TS_FAIL(err, TS_EINPUT,
                                   "deadlock: at cycle %.0f its task %" PRId64 " waits, and nothing can run",
                                   events->now, l->tasks),
                           err);
    }
    events->now += pacing.takes_turns ? pacing.barrier_cycles : 0;
    *out = sum_up(events);
    return TS_OK;
}

ts_status ts_events_tally(ts_events *events, ts_events_result *out, ts_error *err) {
    int64_t steps = 0;
    TS_TRY(check_alive(events, steps, err));
    for (int i = 0; i < events->lane_count; i++) {
        for (lane *l = &events->lanes[i]; !l->is_done;) {
            TS_TRY(check_alive(events, ++steps, err));
            TS_TRY(fetch_task(events, l, err));
            TS_TRY(book(events, l, err));
        }
    }
    *out = sum_up(events);
    out->cycles = out->busiest_cycles;
    return TS_OK;
}
