"""A backbone's weights, read one at a time, with a model's own changes applied."""

from __future__ import annotations

from collections.abc import Mapping

from safetensors import SafetensorError, safe_open
from torch import Tensor

from varifocal.errors import VarifocalError
from varifocal.runtime.hub import model_file, read_json


class Weights:
    """Names are transformers', without a leading `model.`.

    `changes` holds whole tensors under their own names, and adapters as `MODULE.down` and `MODULE.up`.
    """

    def __init__(self, backbone: str, changes: Mapping[str, Tensor] | None = None) -> None:
        self.backbone = backbone
        self.config = read_json(model_file(backbone, "config.json"))
        self._changes = changes or {}
        self._path = model_file(backbone, "model.safetensors")
        try:
            with safe_open(self._path, "pt") as file:
                self._names = {name.removeprefix("model."): name for name in file.keys()}  # noqa: SIM118
        except SafetensorError as error:
            raise VarifocalError(f"{self._path} is damaged: {error}") from None

    def __contains__(self, name: str) -> bool:
        return name in self._changes or name in self._names

    def __getitem__(self, name: str) -> Tensor:
        if name in self._changes:
            return self._changes[name].float().cpu()
        if name not in self._names:
            raise VarifocalError(f"the model '{self.backbone}' lacks the weight {name}")
        # Mapping the file anew for each tensor keeps the fp32 weights out of resident memory.
        with safe_open(self._path, "pt") as file:
            weight = file.get_tensor(self._names[name]).float()
        module = name.removesuffix(".weight")
        if f"{module}.up" in self._changes:
            weight.addmm_(self[f"{module}.up"], self[f"{module}.down"])  # the mapping is private
        return weight

    def first(self, *names: str) -> Tensor:
        """A tied tensor, which files store under any one of its names."""
        changed = [name for name in names if name in self._changes]
        return self[next((name for name in [*changed, *names] if name in self), names[0])]


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The tensors whose names start with a prefix, renamed without it."""
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
