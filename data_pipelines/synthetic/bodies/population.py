"""Body shapes from MakeHuman's mesh (CC0), by way of `anny`, which needs PyTorch.

Its statures and builds follow the World Health Organization's tables for each age and sex.
"""

import re
from typing import Any

import numpy as np

from data_pipelines.synthetic.bodies.mesh import JOINTS, Joint, Mesh

_AGES = (8, 24, 80)
"""The least, the commonest and the greatest."""

_FEATURE_SPREAD = 0.25
"""Of each local feature, such as the neck's girth, whose range is -1 to 1."""

_STATURE, _NARROWING = 1.7, 0.3
"""The mesh's statures vary by 14 cm, and real adults' by 10, so each is drawn towards the mean."""

_TRUNK = {"root": 0, "spine04": 1, "spine02": 2, "neck01": 3, "head": 4}
_LIMBS = ("clavicle", "upperarm01", "lowerarm01", "wrist", "upperleg01", "lowerleg01", "foot")
_BONES = _TRUNK | {
    f"{name}.{side}": Joint.COLLAR + 2 * limb + is_right
    for limb, name in enumerate(_LIMBS)
    for is_right, side in enumerate("LR")
}
_UPRIGHT = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32)
_CHUNK = 500


def draw_bodies(count: int, seed: int) -> list[Mesh]:
    """The naked bodies of `count` people."""
    import anny
    import torch

    model = anny.Anny(
        topology="notoes_collapse10pc",
        local_changes="default",
        phenotypes="all",
        skinning_method="lbs",
    ).to(dtype=torch.float32)
    faces, weights = model.faces.numpy().astype(np.int32), _weights(model)
    order = [model.bone_labels.index(name) for name in sorted(_BONES, key=_BONES.__getitem__)]
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    bodies = []
    for start in range(0, count, _CHUNK):
        shapes = _shapes(model, min(_CHUNK, count - start), rng)
        with torch.no_grad():
            rest = model(**shapes)
        vertices = rest["rest_vertices"].numpy() @ _UPRIGHT
        joints = rest["rest_bone_heads"].numpy()[:, order] @ _UPRIGHT
        scales = (_STATURE / np.ptp(vertices[..., 1], axis=1))[:, None, None] ** _NARROWING
        vertices, joints = scales * vertices, scales * joints
        bodies += [Mesh(v, faces, weights, j) for v, j in zip(vertices, joints, strict=True)]
    return bodies


def _shapes(model: Any, count: int, rng: np.random.Generator) -> dict[str, Any]:
    """The arguments that give `model` so many random, symmetric shapes."""
    import torch
    from anny.shape_distribution import SimpleShapeDistribution

    class Ages:
        def sample(self, shape: tuple[int]) -> Any:
            return torch.tensor(rng.triangular(*_AGES, shape), dtype=torch.float32)

    sexes = torch.distributions.Beta(0.2, 0.2)
    _, builds = SimpleShapeDistribution(model, Ages(), sexes).sample(count)
    features = {
        name: re.sub("^[lr]-", "", name)
        for name in model.local_change_labels
        if not name.endswith("trans-out")
    }
    values = {
        name: torch.tensor(rng.normal(0, _FEATURE_SPREAD, count), dtype=torch.float32)
        for name in sorted(set(features.values()))
    }
    changes = {name: values[feature] for name, feature in features.items()}
    return {"phenotype_kwargs": builds, "local_changes_kwargs": changes}


def _weights(model: Any) -> np.ndarray:
    """The skinning weights, with each bone that we do not move joined to its parent."""
    owners: list[int] = []
    for name, parent in zip(model.bone_labels, model.bone_parents, strict=True):
        owners.append(_BONES[name] if name in _BONES else owners[parent])
    joints = np.eye(JOINTS, dtype=np.float32)[np.take(owners, model.vertex_bone_indices.numpy())]
    return np.einsum("vb,vbj->vj", model.vertex_bone_weights.numpy(), joints)
