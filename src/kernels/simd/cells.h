/* Recurrent cells: all that kernels/cells.h describes, with no array between the operations. */
#pragma once

#include "kernels/simd/activations.h"

/* One vector of units, in one row of a CellStep. Its gates, and its slopes, are `units` apart. */
typedef struct CellLanes {
    size_t units, left; /* `left` as in vec_get */
    float *h, *c, *input, *recurrent, *slopes;
} CellLanes;

/* The part of a CellStep that may be constant. */
typedef struct CellVariant {
    CellStage stage;
    bool backward;
    bool second_half; /* see cell_halves */
    ActivationFn a, s;
} CellVariant;

/* A copy of every activation in every gate would take longer to compile than all other kernels. */
SPECIALIZED VecActivated activate(ActivationFn fn, Vec x)
{
    return __builtin_constant_p(fn) ? activate_inline(fn, x) : activate_unusual(fn, x);
}

SPECIALIZED Vec part_get(CellLanes at, const float *parts, size_t index)
{
    return vec_get(parts + index * at.units, at.left);
}

SPECIALIZED void part_put(CellLanes at, float *parts, size_t index, Vec value)
{
    vec_put(parts + index * at.units, value, at.left);
}

SPECIALIZED VecActivated activate_gate(ActivationFn fn, CellLanes at, size_t gate)
{
    return activate(fn, part_get(at, at.input, gate) + part_get(at, at.recurrent, gate));
}

SPECIALIZED void keep_slope(CellLanes at, size_t index, Vec slope)
{
    if (at.slopes)
        part_put(at, at.slopes, index, slope);
}

SPECIALIZED void simple_forward(CellVariant cell, CellLanes at)
{
    VecActivated g = activate_gate(cell.a, at, 0);
    keep_slope(at, 0, g.slope);
    vec_put(at.h, g.value, at.left);
}

SPECIALIZED void lstm_carry(CellVariant cell, CellLanes at)
{
    VecActivated i = activate_gate(cell.s, at, LSTM_INPUT);
    VecActivated f = activate_gate(cell.s, at, LSTM_FORGET);
    VecActivated g = activate_gate(cell.a, at, LSTM_CANDIDATE);
    Vec old = vec_get(at.c, at.left), c = vec_fma(f.value, old, i.value * g.value);
    keep_slope(at, LSTM_INPUT, g.value * i.slope);
    keep_slope(at, LSTM_FORGET, old * f.slope);
    keep_slope(at, LSTM_CANDIDATE, i.value * g.slope);
    keep_slope(at, LSTM_OLD_CARRY, f.value);
    vec_put(at.c, c, at.left);
}

SPECIALIZED void lstm_state(CellVariant cell, CellLanes at)
{
    VecActivated o = activate_gate(cell.s, at, LSTM_OUTPUT);
    VecActivated shown = activate(cell.a, vec_get(at.c, at.left));
    keep_slope(at, LSTM_OUTPUT, shown.value * o.slope);
    keep_slope(at, LSTM_NEW_CARRY, o.value * shown.slope);
    vec_put(at.h, o.value * shown.value, at.left);
}

SPECIALIZED void gru_carry(CellVariant cell, CellLanes at)
{
    Vec scaled =
        cell.stage == CELL_GRU ? part_get(at, at.recurrent, GRU_CANDIDATE) : vec_get(at.h, at.left);
    VecActivated r = activate_gate(cell.s, at, GRU_RESET);
    keep_slope(at, GRU_RESET, scaled * r.slope);
    keep_slope(at, GRU_RESET_FACTOR, r.value);
    vec_put(at.c, r.value * scaled, at.left);
}

SPECIALIZED void gru_state(CellVariant cell, CellLanes at)
{
    Vec h = vec_get(at.h, at.left);
    Vec recurrent =
        cell.stage == CELL_GRU ? vec_get(at.c, at.left) : part_get(at, at.recurrent, GRU_CANDIDATE);
    VecActivated z = activate_gate(cell.s, at, GRU_UPDATE);
    VecActivated g = activate(cell.a, part_get(at, at.input, GRU_CANDIDATE) + recurrent);
    keep_slope(at, GRU_UPDATE, (h - g.value) * z.slope);
    keep_slope(at, GRU_CANDIDATE, (1 - z.value) * g.slope);
    keep_slope(at, GRU_OLD_STATE, z.value);
    vec_put(at.h, vec_fma(z.value, h, (1 - z.value) * g.value), at.left);
}

SPECIALIZED void cell_forward_at(CellVariant cell, CellLanes at)
{
    if (cell.stage == CELL_SIMPLE)
        simple_forward(cell, at);
    else if (cell.stage == CELL_LSTM && cell.second_half)
        lstm_state(cell, at);
    else if (cell.stage == CELL_LSTM)
        lstm_carry(cell, at);
    else if (cell.stage == CELL_GRU_UPDATE || cell.second_half)
        gru_state(cell, at);
    else
        gru_carry(cell, at);
}

/* Sets the gradient of a gate, given that of what the gate went into. */
SPECIALIZED Vec gate_backward(CellLanes at, size_t gate, Vec gradient)
{
    gradient *= part_get(at, at.slopes, gate);
    part_put(at, at.input, gate, gradient);
    return gradient;
}

/* Each takes the gradient of h, and returns that of the h before. */
SPECIALIZED Vec lstm_backward(CellLanes at, Vec dh)
{
    Vec dc = vec_fma(dh, part_get(at, at.slopes, LSTM_NEW_CARRY), vec_get(at.c, at.left));
    UNROLL
    for (size_t gate = 0; gate < LSTM_GATES; gate++)
        gate_backward(at, gate, gate == LSTM_OUTPUT ? dh : dc);
    vec_put(at.c, dc * part_get(at, at.slopes, LSTM_OLD_CARRY), at.left);
    return vec_zero();
}

SPECIALIZED Vec gru_reset_backward(CellLanes at, Vec dh)
{
    Vec dc = vec_get(at.c, at.left);
    gate_backward(at, GRU_RESET, dc);
    vec_put(at.c, vec_zero(), at.left);
    return vec_fma(dc, part_get(at, at.slopes, GRU_RESET_FACTOR), dh);
}

SPECIALIZED Vec gru_backward(CellVariant cell, CellLanes at, Vec dh)
{
    Vec dz = gate_backward(at, GRU_UPDATE, dh), dg = gate_backward(at, GRU_CANDIDATE, dh);
    if (cell.stage == CELL_GRU) {
        part_put(at, at.recurrent, GRU_UPDATE, dz);
        part_put(at, at.recurrent, GRU_RESET, gate_backward(at, GRU_RESET, dg));
        part_put(at, at.recurrent, GRU_CANDIDATE, dg * part_get(at, at.slopes, GRU_RESET_FACTOR));
    }
    return dh * part_get(at, at.slopes, GRU_OLD_STATE);
}

SPECIALIZED void cell_backward_at(CellVariant cell, CellLanes at)
{
    Vec dh = vec_get(at.h, at.left), before = vec_zero();
    if (cell.stage == CELL_SIMPLE)
        gate_backward(at, 0, dh);
    else if (cell.stage == CELL_LSTM)
        before = lstm_backward(at, dh);
    else if (cell.stage == CELL_GRU_RESET)
        before = gru_reset_backward(at, dh);
    else
        before = gru_backward(cell, at, dh);
    vec_put(at.h, before, at.left);
}

/* Runs the columns from `first` to `end`, of which each vector has `left`. */
SPECIALIZED void cell_columns(const CellStep *step, CellVariant cell, size_t first, size_t end,
                              size_t left)
{
    for (size_t i = 0; i < step->state.rows; i++) {
        const CellLanes row = {.units = step->state.columns,
                               .h = matrix_row(step->state, i),
                               .c = matrix_row(step->carry, i),
                               .input = matrix_row(step->input, i),
                               .recurrent = matrix_row(step->recurrent, i),
                               .slopes = step->slopes ? step->slopes[i] : NULL};
        for (size_t j = first; j < end; j += LANES) {
            CellLanes at = {.units = row.units,
                            .left = left,
                            .h = row.h + j,
                            .c = row.c + j,
                            .input = row.input + j,
                            .recurrent = row.recurrent + j,
                            .slopes = row.slopes ? row.slopes + j : NULL};
            if (cell.backward)
                cell_backward_at(cell, at);
            else
                cell_forward_at(cell, at);
        }
    }
}

/* Whole vectors have a loop of their own, which is free of branches. */
SPECIALIZED void cell_rows(const CellStep *step, CellVariant cell)
{
    size_t units = step->state.columns, left = units % LANES;
    cell_columns(step, cell, 0, units - left, LANES);
    if (left)
        cell_columns(step, cell, units - left, units, left);
}

/* An activation that waits for another makes too long a chain for the processor to overlap with
 * the next vector's. So the carry of every row comes first, and then the state. */
SPECIALIZED void cell_halves(const CellStep *step, CellVariant cell)
{
    cell_rows(step, cell);
    cell.second_half = true;
    if (!cell.backward && (cell.stage == CELL_LSTM || cell.stage == CELL_GRU))
        cell_rows(step, cell);
}

/* Turns the usual stages into constants. */
SPECIALIZED void dispatch_stage(const CellStep *step, bool backward, ActivationFn a, ActivationFn s)
{
    if (step->stage == CELL_LSTM)
        cell_halves(step, (CellVariant){.stage = CELL_LSTM, .backward = backward, .a = a, .s = s});
    else if (step->stage == CELL_GRU)
        cell_halves(step, (CellVariant){.stage = CELL_GRU, .backward = backward, .a = a, .s = s});
    else
        cell_halves(step,
                    (CellVariant){.stage = step->stage, .backward = backward, .a = a, .s = s});
}

static void cell(const CellStep *step)
{
    CellVariant any = {
        .stage = step->stage, .a = step->activation, .s = step->recurrent_activation};
    if (any.a == FN_TANH && any.s == FN_SIGMOID)
        dispatch_stage(step, false, FN_TANH, FN_SIGMOID);
    else
        cell_halves(step, any);
}

static void cell_backward(const CellStep *step)
{
    dispatch_stage(step, true, FN_LINEAR, FN_LINEAR);
}
