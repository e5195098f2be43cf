#include "ops/sequence/walk.h"

static size_t step_at(const Walk *walk, size_t place)
{
    return walk->backwards ? walk->steps - 1 - place : place;
}

static bool counts(const Walk *walk, size_t sample, size_t place)
{
    return !walk->mask.data || matrix_row(walk->mask, sample)[step_at(walk, place)] != 0;
}

/* The first place from `place` on that counts, or the end. */
static size_t skip_masked(const Walk *walk, size_t sample, size_t place)
{
    while (place < walk->steps && !counts(walk, sample, place))
        place++;
    return place;
}

void walk_start(Walk *walk, Span samples)
{
    walk->lane_count = samples.count;
    walk->turns_taken = 0;
    for (size_t n = 0; n < samples.count; n++) {
        Lane lane = {.sample = samples.first + n, .place = walk->rewinds ? walk->steps : 0};
        for (size_t place = 0; place < walk->steps; place++)
            lane.turns += counts(walk, lane.sample, place);
        size_t at = n;
        for (; at > 0 && walk->lanes[at - 1].turns < lane.turns; at--)
            walk->lanes[at] = walk->lanes[at - 1];
        walk->lanes[at] = lane;
    }
}

static Visit take_visit(const Walk *walk, Lane *lane)
{
    Visit visit = {.sample = lane->sample};
    if (walk->rewinds) {
        visit.next = lane->place;
        do
            lane->place--;
        while (!counts(walk, lane->sample, lane->place));
        visit.place = lane->place;
    } else {
        visit.place = skip_masked(walk, lane->sample, lane->place);
        visit.next = lane->place = skip_masked(walk, lane->sample, visit.place + 1);
    }
    visit.step = step_at(walk, visit.place);
    return visit;
}

bool walk_next(Walk *walk, Chunk *chunk)
{
    size_t turns = walk->lanes[0].turns;
    chunk->rows = chunk->turn_count = 0;
    for (; walk->turns_taken < turns; walk->turns_taken++) {
        size_t turn = walk->rewinds ? turns - 1 - walk->turns_taken : walk->turns_taken;
        size_t lanes = walk->lane_count;
        while (walk->lanes[lanes - 1].turns <= turn)
            lanes--;
        if (chunk->rows + lanes > CHUNK_ROWS)
            break;
        chunk->turns[chunk->turn_count++] = (Span){chunk->rows, lanes};
        for (size_t lane = 0; lane < lanes; lane++)
            chunk->visits[chunk->rows++] = take_visit(walk, &walk->lanes[lane]);
    }
    return chunk->rows > 0;
}
