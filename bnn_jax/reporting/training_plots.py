"""Figures of a bridge network's run."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_GRID = 10


def learning_curves(
    losses: np.ndarray, validation: Sequence[Mapping[str, float]], gamma: float
) -> Figure:
    """Each step's training loss, and each epoch's validation "loss" and "accuracy"."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    loss, accuracy = figure.subplots(1, 2, sharex=True)
    epochs = np.arange(1, len(validation) + 1)
    windows = np.array_split(np.arange(len(losses)), min(len(losses), 200))
    progress = [(window.mean() + 1) * len(epochs) / len(losses) for window in windows]
    loss.plot(progress, [losses[window].mean() for window in windows], label="training")
    loss.plot(epochs, [row["loss"] for row in validation], ".-", label="validation")
    loss.set(xlabel="Epoch", ylabel="Loss (Eq. 4)")
    loss.xaxis.set_major_locator(MaxNLocator(integer=True))
    loss.legend()
    accuracy.plot(epochs, [100 * row["accuracy"] for row in validation], ".-C1")
    accuracy.set(xlabel="Epoch", ylabel=f"Validation accuracy at {gamma:g} (%)")
    return figure


def distance_histogram(true: np.ndarray, false: np.ndarray, gamma: float, chosen: float) -> Figure:
    """The distances of true and false pairs, with both thresholds."""
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for distances, name in [(true, "true pairs"), (false, "false pairs")]:
        axes.stairs(*np.histogram(distances, 80, (0, 1)), fill=True, alpha=0.6, label=name)
    axes.axvline(gamma, color="black", label=f"gamma = {gamma:g}")
    axes.axvline(chosen, color="black", linestyle=":", label=f"chosen on validation: {chosen:.2f}")
    axes.set(xlabel="Distance (Eq. 1)", ylabel="Test pairs", xlim=(0, 1))
    axes.legend(fontsize="small")
    return figure


def false_positives(pixels: np.ndarray, left_rows: np.ndarray, right_rows: np.ndarray) -> Figure:
    """The paper's Figure 4, from whole images and the false positives' rows, closest first."""
    left, right = pixels[left_rows[: _GRID**2]], pixels[right_rows[: _GRID**2]]
    middle = left.shape[2] // 2
    panels = {
        "Joined halves": np.concatenate([left[:, :, :middle], right[:, :, middle:]], axis=2),
        "Originals of the left halves": left,
        "Originals of the right halves": right,
    }
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    for axes, (title, images) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        axes.imshow(_tiled(images), cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        axes.set_title(title)
        axes.set_axis_off()
    figure.suptitle(f"The {len(left)} closest of {len(left_rows):,} false positives, row by row")
    return figure


def _tiled(images: np.ndarray) -> np.ndarray:
    images = images[..., :3] if images.shape[-1] >= 3 else images[..., :1]
    framed = np.pad(
        images, [(0, _GRID**2 - len(images)), (0, 1), (0, 1), (0, 0)], constant_values=1
    )
    _, height, width, channels = framed.shape
    rows = framed.reshape(_GRID, _GRID, height, width, channels).swapaxes(1, 2)
    return rows.reshape(_GRID * height, _GRID * width, channels).squeeze()
