"""Named arrays that an optimiser sees as one vector."""

from collections.abc import Sequence

import numpy as np

from rbfstudio.plugin.types import Array


def split_vector(vector: Array, templates: Sequence[Array]) -> list[Array]:
    """Split the last axis of `vector` into views with the shapes of the `templates`. Any leading axes stay."""
    parts = np.split(vector, np.cumsum([template.size for template in templates])[:-1], axis=-1)
    return [part.reshape(vector.shape[:-1] + template.shape) for part, template in zip(parts, templates, strict=True)]
