/* What a recurrent cell computes between its matrix products, for one step of time.
 *
 * Going forward, a cell also works out its slopes: the factors by which each gradient follows from
 * that of a state. Going back, it then only multiplies, whatever its activations were.
 */
#pragma once

/* Below, a is the activation and s the recurrent activation, h is the state and c the carry. The
 * gates are in Keras's order, and each is the sum of its input's part and its recurrent part. */
typedef enum CellStage {
    CELL_SIMPLE, /* g        h = a(g) */
    CELL_LSTM,   /* i f g o  c = s(f) c + s(i) a(g), and then h = s(o) a(c) */
    CELL_GRU,    /* z r g    c = s(r) times g's recurrent part, which it replaces; then as below */
    /* A GRU without reset_after needs a product between these two halves. */
    CELL_GRU_RESET,  /* c = s(r) h, from which g's recurrent part is made */
    CELL_GRU_UPDATE, /* h = s(z) h + (1 - s(z)) a(g) */
} CellStage;

/* The gates, each of which has a slope of the same number; then the further slopes. */
enum { LSTM_INPUT, LSTM_FORGET, LSTM_CANDIDATE, LSTM_OUTPUT, LSTM_GATES };
enum {
    LSTM_NEW_CARRY = LSTM_GATES, /* of h by c */
    LSTM_OLD_CARRY,              /* of c by the c before */
    LSTM_SLOPES,
};

enum { GRU_UPDATE, GRU_RESET, GRU_CANDIDATE, GRU_GATES };
enum {
    GRU_RESET_FACTOR = GRU_GATES, /* s(r) */
    GRU_OLD_STATE,                /* of h by the h before */
    GRU_SLOPES,
};
