"""What `CDMCA` finds with its defaults, on all rows and on the training part of each fold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnn_jax.cdmca.dataset import prepared
from bnn_jax.cdmca.selection import choose
from bnn_jax.cdmca.settings import Locality, Settings
from bnn_jax.cdmca.trials import try_choice
from bnn_jax.estimators.inputs import Inputs
from bnn_jax.linalg.eigen import component_signs
from bnn_jax.links.splits import Part


class ClosedForm(NamedTuple):
    weights: list[list[np.ndarray]]  # by part and view: (columns, K), in the columns' own units
    locality: Locality


def closed_form(settings: Settings, inputs: Inputs, parts: Sequence[Part]) -> ClosedForm:
    """Components beyond the rank are zero."""
    with prepared(settings, *inputs) as (data, spaces):
        choice, by_part = choose(settings, data), []
        for part in parts:
            found = try_choice(settings, data, choice, (part, part)).components
            lifted = [space.lift(w) for space, w in zip(spaces, found.weights, strict=True)]
            signs = component_signs(lifted)
            by_part.append(
                [s.table.gain[:, None] * w * signs for s, w in zip(spaces, lifted, strict=True)]
            )
    return ClosedForm(by_part, choice.locality)
