"""What is on the screen, as a terminal emulator has it after cnet wrote to a pseudo-terminal."""

import errno
import fcntl
import os
import signal
import struct
import subprocess
import termios
from contextlib import contextmanager

import pyte
import pytest

WIDE_SPEC = """\
name: a-model-whose-name-goes-on-and-on
data:
  train: {x: x.idx, y: {種類: y.idx, the_second_opinion: y.idx}}
  validation_split: 0.2
model:
  input_shape: [4, 4]
  layers:
    - {type: Rescaling, scale: 1/255}
    - {type: Flatten, name: a_layer_with_a_name_that_is_far_too_long_for_any_column_of_a_table}
    - {type: Dense, name: trunk, units: 8, activation: relu}
    - {type: Dense, name: 種類, units: 3, activation: softmax}
    - {type: Dense, name: the_second_opinion, from: trunk, units: 3, activation: softmax}
  outputs: [種類, the_second_opinion]
loss: sparse_categorical_crossentropy
metrics: [accuracy, sparse_top_k_categorical_accuracy]
optimizer: adam
fit: {epochs: 2, batch_size: 8}
sweep:
  optimizer.learning_rate: [0.01, 0.001]
  model.layers.2.kernel_initializer: [glorot_uniform]
"""


class Screen(pyte.Screen):
    """Counts the times that text ran into the right edge and went on below."""

    wraps = 0

    def draw(self, data):
        row = self.cursor.y
        super().draw(data)
        self.wraps += self.cursor.y != row

    @property
    def rows(self):
        """The lines down to the cursor's."""
        cells = (self.buffer[y] for y in range(self.cursor.y + 1))
        return ["".join(row[x].data for x in range(self.columns)).rstrip() for row in cells]

    @property
    def words(self):
        return " ".join(" ".join(self.rows).split())


@contextmanager
def on_terminal(cnet, columns, *arguments):
    """Start cnet, and give the process and an iterator over the pieces of its output."""
    reader, writer = os.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = os.environ | {"TERM": "xterm", "CNET_DATA_DIR": str(cnet.folder)}
    process = subprocess.Popen(
        [cnet.binary, *arguments], cwd=cnet.folder, env=environment, stdout=writer, stderr=writer
    )
    os.close(writer)

    def pieces():
        try:
            while piece := os.read(reader, 4096):
                yield piece
        except OSError as error:
            assert error.errno == errno.EIO  # The other end has closed.

    try:
        yield process, pieces()
    finally:
        process.kill()
        process.wait()
        os.close(reader)


def show(cnet, columns, *arguments, status=0):
    screen = Screen(columns, 1000)
    stream = pyte.ByteStream(screen)
    with on_terminal(cnet, columns, *arguments) as (process, pieces):
        for piece in pieces:
            stream.feed(piece)
        assert process.wait() == status, screen.words
    assert screen.wraps == 0, "\n".join(screen.rows)
    return screen


def is_bar(row):
    return row.startswith("epoch") and "[" in row


def test_the_screen_notices_a_wrap():
    screen = Screen(10, 5)
    pyte.Stream(screen).feed("0123456789\r\n")
    assert screen.wraps == 0
    pyte.Stream(screen).feed("0123456789a")
    assert screen.wraps == 1


@pytest.mark.parametrize("columns", [80, 40])
def test_the_bar_stays_below_notes_and_warnings(cnet, tiny_spec, columns):
    """A note and a warning come before the bar is first drawn, and another note while it is up."""
    settings = [
        "sweep.seed=[1, 2]",
        "model.layers.2.activation=linear",
        "callbacks=[{type: ReduceLROnPlateau, patience: 1, min_delta: 100, min_lr: 0.005}]",
    ]
    options = [word for setting in settings for word in ("--set", setting)]
    screen = Screen(columns, 1000)
    stream = pyte.ByteStream(screen)
    with on_terminal(cnet, columns, "train", "tiny.yaml", "--epochs", "500", *options) as started:
        process, pieces = started
        output = b""
        for piece in pieces:
            output += piece
            if b"improving" in output:
                process.send_signal(signal.SIGINT)
                break
        output += b"".join(pieces)

    # The bar is taken down only to print a line above it, and once at the end.
    bars = []
    for part in output.split(b"\r\x1b[K")[:-1]:
        stream.feed(part)
        bars.append(screen.rows[-1])
        stream.feed(b"\r\x1b[K")
    assert len(bars) > 3 and all(map(is_bar, bars)), bars
    assert "cnet: note: ignoring the sweep section" in screen.words
    assert "cnet: warning:" in screen.words
    assert "has stopped improving, so the learning rate is now" in screen.words
    assert not any(map(is_bar, screen.rows))
    assert screen.wraps == 0


@pytest.mark.parametrize("columns", [80, 40])
def test_nothing_wraps(cnet, tiny_spec, columns):
    (cnet.folder / "wide.yaml").write_text(WIDE_SPEC)
    trained = show(cnet, columns, "train", "wide.yaml", "--profile")
    epochs = [row for row in trained.rows if row.startswith("epoch ")]
    assert len(epochs) == 2 and all(" val_loss " in row for row in epochs)
    assert trained.words.count("history.csv has the rest") == 1
    show(cnet, columns, "eval", "--split", "train", "--min", "loss=99", status=1)
    show(cnet, columns, "export", "--onnx", "long/" * 30 + "model.onnx", status=5)
    assert "val_loss" in show(cnet, columns, "sweep", "wide.yaml").words
    cnet("train", "tiny.yaml")
    runs = show(cnet, columns, "runs")
    assert "val_loss" in runs.rows[0] and "less -S shows all" in runs.words
    assert runs.rows[2].startswith("    data.")  # The differences, below their run.
    for command in "check wide.yaml", "graph wide.yaml", "graph wide.yaml --ops", "clean":
        show(cnet, columns, *command.split())


@pytest.mark.parametrize("columns", [80, 40])
@pytest.mark.parametrize("topic", ["--help", "sweep --help", "help layers", "help Conv2D"])
def test_help_is_folded_and_loses_no_word(cnet, topic, columns):
    piped = cnet(*topic.split()).stdout
    assert show(cnet, columns, *topic.split()).words == " ".join(piped.split())


def test_a_message_is_broken_at_spaces_but_not_in_a_pipe(cnet, tiny_spec):
    arguments = "train", "tiny.yaml", "--set", "fit.unheard_of=1"
    piped = cnet(*arguments, status=2).stderr
    assert piped.count("\n") == 1 and len(piped) > 80
    assert show(cnet, 40, *arguments, status=2).words == piped.strip()


def test_predictions_are_exact_in_a_pipe_and_visible_on_a_terminal(cnet, tiny_spec):
    cnet("train", "tiny.yaml", "--set", r'model.layers.2.name="a\e[2Jb"')
    arguments = "predict", "--x", "test-x.idx", "--fetch", "a\x1b[2Jb", "-q"
    assert cnet(*arguments).stdout.startswith("a\x1b[2Jb_0,")
    assert show(cnet, 200, *arguments).rows[0].startswith("a<U+001B>[2Jb_0,")
