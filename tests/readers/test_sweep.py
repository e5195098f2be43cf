"""A sweep as TensorBoard's HParams tab gets it, from the plugin's own backend."""

import pytest
from tensorboard import context
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.plugins import base_plugin
from tensorboard.plugins.hparams import api_pb2, backend_context, list_session_groups

SECTION = """\
sweep:
  optimizer: [Adam, {type: SGD, momentum: 0.9}]
  optimizer.learning_rate: [0.001, 0.03]
"""


def hparams_table(folder):
    """The tab's rows by name."""
    runs = plugin_event_multiplexer.EventMultiplexer().AddRunsFromDirectory(str(folder))
    runs.Reload()
    provider = data_provider.MultiplexerDataProvider(runs, str(folder))
    backend = backend_context.Context(base_plugin.TBContext(data_provider=provider))
    request = api_pb2.ListSessionGroupsRequest(
        allowed_statuses=api_pb2.Status.values(), slice_size=100
    )
    response = list_session_groups.Handler(context.RequestContext(), backend, "", request).run()
    return {group.name: group for group in response.session_groups}


@pytest.mark.parametrize("options", [(), ("--halving", 2)])
def test_each_trial_is_a_row_with_its_settings_and_score(cnet, tiny_spec, options):
    tiny_spec.write_text(tiny_spec.read_text() + SECTION)
    result = cnet.json("sweep", tiny_spec, "--epochs", 4, *options)
    table = hparams_table(cnet.folder / "logs/fit")
    assert len(table) == 4
    for trial in result["trials"]:
        row = table[trial["run_dir"].removeprefix("logs/fit/")]
        rate = row.hparams["optimizer.learning_rate"].number_value
        assert rate == trial["values"]["optimizer.learning_rate"]
        assert row.hparams["optimizer.type"].string_value == ("Adam", "SGD")[trial["trial"] > 2]
        assert row.hparams["fit.epochs"].number_value == 4
        [loss] = (
            metric
            for metric in row.metric_values
            if (metric.name.group, metric.name.tag) == ("validation", "epoch_loss")
        )
        assert loss.value == pytest.approx(trial["score"], rel=1e-6)
        assert loss.training_step == trial["epochs"] - 1
