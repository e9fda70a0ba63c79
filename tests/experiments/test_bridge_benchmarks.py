import jax
import numpy as np
import pytest

from bnn_jax.bridge.objectives import BridgeLoss, Encoded, NegativeWeights
from bnn_jax.bridge.towers import ConvTower
from experiments.benchmarks import bridge_task
from experiments.benchmarks.case import Case, Side
from experiments.benchmarks.measure import measure
from experiments.harness.command import parse_command
from experiments.mnist_cca import Config


def test_the_benchmarks_read_the_papers_flagfile_as_the_experiment_does():
    config = parse_command(Config, ["--flagfile=mnist_paper.cfg"]).settings[0].config
    assert {name: getattr(config, name) for name in bridge_task.PAPER} == bridge_task.PAPER
    tower = config.make_tower((28, 14, 1), config.make_objective())
    assert tower == ConvTower(output_norm=False, dtype=np.dtype("float32"))


def test_a_row_holds_both_sides():
    side = Side("saving", "bridge_ours:checkpoint")
    row = measure(Case("name", side, (side._replace(name="again"),), repeats=1))
    assert row["peer"] == "again"
    assert [row["ours_s"], row["peer_s"]] == [side["all_s"][0] for side in row["sides"]]
    assert row["ours_quality"]["megabytes"] > 1


@pytest.mark.parametrize("row_shape", [(28, 14, 1), (41, 2)])
def test_pytorch_has_the_same_towers_and_loss(row_shape):
    torch = pytest.importorskip("torch", reason="the bench extra is not installed")
    from experiments.benchmarks import torch_network as peer

    torch.manual_seed(0)
    views = np.random.default_rng(0).random((2, 9, *row_shape), np.float32)
    tensors = [peer.as_tensor(view) for view in views]
    towers, outputs = peer.make_towers(tensors, channels_last=True), []
    for tower, view in zip(towers, views, strict=True):
        weights = [parameter.detach().numpy() for parameter in tower.parameters()]
        params = {"output": {"kernel": weights[9], "bias": weights[10]}}
        for layer in range(3):
            kernel, scale, bias = weights[3 * layer : 3 * layer + 3]
            params[f"BatchLastConv_{layer}"] = {"kernel": kernel.transpose(2, 3, 1, 0)}
            params[f"BatchNormRelu_{layer}"] = {"scale": scale, "bias": bias}
        ours = ConvTower(output_norm=False)
        outputs.append(
            jax.jit(
                lambda p, x, ours=ours: ours.apply({"params": p}, x, train=True, mutable=True)[0]
            )(params, view)
        )
    loss = BridgeLoss(bridge_task.PAPER["alpha"])(
        Encoded(outputs, NegativeWeights(within=1 - np.eye(9)))
    )
    assert peer.in_batch_loss(towers, *tensors).item() == pytest.approx(float(loss), rel=1e-4)
