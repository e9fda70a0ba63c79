"""Figures of a bridge network's run."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_GRID = 10


def learning_curves(losses: np.ndarray, validation: Sequence[Mapping[str, float]]) -> Figure:
    """Each step's training loss, and each epoch's validation figures: a "loss", and one other."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    loss, other = figure.subplots(1, 2, sharex=True)
    epochs = np.arange(1, len(validation) + 1)
    windows = np.array_split(np.arange(len(losses)), min(len(losses), 200))
    progress = [(window.mean() + 1) * len(epochs) / len(losses) for window in windows]
    loss.plot(progress, [losses[window].mean() for window in windows], label="training")
    for name in validation[0].keys() - {"step"}:
        axes = loss if name == "loss" else other
        axes.plot(epochs, [row[name] for row in validation], ".-C1", label="validation")
        axes.set_ylabel(f"Validation {name.replace('_', ' ')}")
    loss.set(xlabel="Epoch", ylabel="Loss")
    loss.xaxis.set_major_locator(MaxNLocator(integer=True))
    loss.legend()
    other.set_xlabel("Epoch")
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
        _show(axes, images, _GRID, _GRID)
        axes.set_title(title)
    figure.suptitle(f"The {len(left)} closest of {len(left_rows):,} false positives, row by row")
    return figure


def reconstructions(
    halves: Sequence[np.ndarray], decoded: Mapping[tuple[int, int], np.ndarray]
) -> Figure:
    """The paper's Figure 6, for the first images. `decoded[d, e]` is half e, from half d."""
    left, right = halves
    strips = {
        "(a) Left from itself": (decoded[0, 0], right),
        "(b) Right from itself": (left, decoded[1, 1]),
        "(c) Left from right": (decoded[1, 0], right),
        "(d) Right from left": (left, decoded[0, 1]),
        "(e) Originals": (left, right),
    }
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    for axes, (title, parts) in zip(figure.subplots(len(strips)), strips.items(), strict=True):
        images = np.concatenate([part[: 2 * _GRID] for part in parts], axis=2)
        _show(axes, images, 1, 2 * _GRID)
        axes.set_title(title, loc="left", fontsize="medium")
    return figure


def _show(axes: Axes, images: np.ndarray, n_rows: int, n_columns: int) -> None:
    images = images[..., :3] if images.shape[-1] >= 3 else images[..., :1]
    missing = n_rows * n_columns - len(images)
    framed = np.pad(images.clip(0, 1), [(0, missing), (0, 1), (0, 1), (0, 0)], constant_values=1)
    _, height, width, channels = framed.shape
    rows = framed.reshape(n_rows, n_columns, height, width, channels).swapaxes(1, 2)
    tiled = rows.reshape(n_rows * height, n_columns * width, channels).squeeze()
    axes.imshow(tiled, cmap="gray", vmin=0, vmax=1, interpolation="nearest")
    axes.set_axis_off()
