/* Recurrent cells, one unit at a time. */
#pragma once

#include <assert.h>

#include "kernels/reference/activations.h"

typedef struct Activated {
    double value, slope;
} Activated;

static Activated activate(ActivationFn fn, double x)
{
    double y = activation_at(fn, x);
    return (Activated){y, derivative_at(fn, activation_slope_from_output(fn) ? y : x)};
}

/* One unit of one row of a CellStep. Its gates, and its slopes, are `units` apart. */
typedef struct CellUnit {
    size_t units;
    float *h, *c, *input, *recurrent, *slopes;
} CellUnit;

static CellUnit cell_unit(const CellStep *step, size_t i, size_t j)
{
    return (CellUnit){.units = step->state.columns,
                      .h = matrix_row(step->state, i) + j,
                      .c = matrix_row(step->carry, i) + j,
                      .input = matrix_row(step->input, i) + j,
                      .recurrent = matrix_row(step->recurrent, i) + j,
                      .slopes = step->slopes ? step->slopes[i] + j : NULL};
}

static Activated activate_gate(ActivationFn fn, CellUnit unit, size_t gate)
{
    return activate(fn, (double)unit.input[gate * unit.units] + unit.recurrent[gate * unit.units]);
}

static void keep_slope(CellUnit unit, size_t index, double slope)
{
    if (unit.slopes)
        unit.slopes[index * unit.units] = (float)slope;
}

static void gru_update(const CellStep *step, CellUnit unit, Activated g)
{
    Activated z = activate_gate(step->recurrent_activation, unit, GRU_UPDATE);
    keep_slope(unit, GRU_UPDATE, (*unit.h - g.value) * z.slope);
    keep_slope(unit, GRU_CANDIDATE, (1 - z.value) * g.slope);
    keep_slope(unit, GRU_OLD_STATE, z.value);
    *unit.h = (float)(z.value * *unit.h + (1 - z.value) * g.value);
}

static void cell_at(const CellStep *step, CellUnit unit)
{
    ActivationFn a = step->activation, s = step->recurrent_activation;
    if (step->stage == CELL_SIMPLE) {
        Activated g = activate_gate(a, unit, 0);
        keep_slope(unit, 0, g.slope);
        *unit.h = (float)g.value;
    } else if (step->stage == CELL_LSTM) {
        Activated i = activate_gate(s, unit, LSTM_INPUT), f = activate_gate(s, unit, LSTM_FORGET);
        Activated g = activate_gate(a, unit, LSTM_CANDIDATE);
        Activated o = activate_gate(s, unit, LSTM_OUTPUT);
        double c = f.value * *unit.c + i.value * g.value;
        Activated shown = activate(a, c);
        keep_slope(unit, LSTM_INPUT, g.value * i.slope);
        keep_slope(unit, LSTM_FORGET, *unit.c * f.slope);
        keep_slope(unit, LSTM_CANDIDATE, i.value * g.slope);
        keep_slope(unit, LSTM_OUTPUT, shown.value * o.slope);
        keep_slope(unit, LSTM_NEW_CARRY, o.value * shown.slope);
        keep_slope(unit, LSTM_OLD_CARRY, f.value);
        *unit.c = (float)c;
        *unit.h = (float)(o.value * shown.value);
    } else if (step->stage == CELL_GRU_UPDATE) {
        gru_update(step, unit, activate_gate(a, unit, GRU_CANDIDATE));
    } else {
        Activated r = activate_gate(s, unit, GRU_RESET);
        size_t g = GRU_CANDIDATE * unit.units;
        double scaled = step->stage == CELL_GRU ? unit.recurrent[g] : *unit.h;
        keep_slope(unit, GRU_RESET, scaled * r.slope);
        keep_slope(unit, GRU_RESET_FACTOR, r.value);
        *unit.c = (float)(r.value * scaled);
        if (step->stage == CELL_GRU)
            gru_update(step, unit, activate(a, (double)unit.input[g] + *unit.c));
    }
}

/* Sets the gradient of a gate, given that of what the gate went into. */
static float gate_backward(CellUnit unit, size_t gate, float gradient)
{
    return unit.input[gate * unit.units] = gradient * unit.slopes[gate * unit.units];
}

static void cell_backward_at(const CellStep *step, CellUnit unit)
{
    assert(unit.slopes && "the forward step must have kept them");
    const size_t units = unit.units;
    float dh = *unit.h;
    if (step->stage == CELL_SIMPLE) {
        gate_backward(unit, 0, dh);
        *unit.h = 0;
    } else if (step->stage == CELL_LSTM) {
        float dc = *unit.c + dh * unit.slopes[LSTM_NEW_CARRY * units];
        for (size_t gate = 0; gate < LSTM_GATES; gate++)
            gate_backward(unit, gate, gate == LSTM_OUTPUT ? dh : dc);
        *unit.c = dc * unit.slopes[LSTM_OLD_CARRY * units];
        *unit.h = 0;
    } else if (step->stage == CELL_GRU_RESET) {
        gate_backward(unit, GRU_RESET, *unit.c);
        *unit.h += *unit.c * unit.slopes[GRU_RESET_FACTOR * units];
        *unit.c = 0;
    } else {
        float dz = gate_backward(unit, GRU_UPDATE, dh), dg = gate_backward(unit, GRU_CANDIDATE, dh);
        *unit.h = dh * unit.slopes[GRU_OLD_STATE * units];
        if (step->stage == CELL_GRU) {
            unit.recurrent[GRU_UPDATE * units] = dz;
            unit.recurrent[GRU_RESET * units] = gate_backward(unit, GRU_RESET, dg);
            unit.recurrent[GRU_CANDIDATE * units] = dg * unit.slopes[GRU_RESET_FACTOR * units];
        }
    }
}

static void cell(const CellStep *step)
{
    for (size_t i = 0; i < step->state.rows; i++)
        for (size_t j = 0; j < step->state.columns; j++)
            cell_at(step, cell_unit(step, i, j));
}

static void cell_backward(const CellStep *step)
{
    for (size_t i = 0; i < step->state.rows; i++)
        for (size_t j = 0; j < step->state.columns; j++)
            cell_backward_at(step, cell_unit(step, i, j));
}
