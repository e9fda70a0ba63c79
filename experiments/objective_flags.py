"""The flags that choose the objective. Each of the others sets its field of that name."""

import dataclasses
from typing import Any, Literal, TypeAlias

from bnn_jax.bridge.objectives import OBJECTIVES, BridgeLoss, Objective
from experiments.harness import flag

ObjectiveName: TypeAlias = Literal[tuple(OBJECTIVES)]  # type: ignore[valid-type]


def _setting(meaning: str) -> Any:
    return flag(None, f"{meaning} Default: the objective's own.")


@dataclasses.dataclass(frozen=True)
class ObjectiveFlags:
    objective: ObjectiveName = flag(
        "bridge", "What is minimised; bridge is the paper's Eq. 4. See docs/methods.md."
    )
    alpha: float = flag(BridgeLoss().alpha, "The weight of the negatives in Eq. 4.")
    temperature: float | None = _setting("Of InfoNCE.")
    margin: float | None = _setting("Of the contrastive loss.")
    shrinkage: float | None = _setting("Of DCCA's covariances.")
    correlation_weight: float | None = _setting("In corrnet and infonce_dcca.")
    reconstruction_weight: float | None = _setting("In bridge_reconstruction and dccae.")

    def make_objective(self) -> Objective:
        kind: Any = OBJECTIVES[self.objective]
        given = {
            field.name: getattr(self, field.name)
            for field in dataclasses.fields(ObjectiveFlags)
            if field.name != "objective" and getattr(self, field.name) != field.default
        }
        if unused := sorted(set(given) - {field.name for field in dataclasses.fields(kind)}):
            raise ValueError(
                f"--{unused[0]} means nothing to --objective={self.objective}. Leave it out, or "
                f"set it to {str(getattr(ObjectiveFlags, unused[0])).lower()}."
            )
        return kind(**given)
