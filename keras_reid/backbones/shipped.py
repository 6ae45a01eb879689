"""The weights of our own that are inside the package."""

from pathlib import Path

SHIPPED = Path(__file__).with_name("assets")


def own_weights(name: str) -> str:
    """The path of the shipped file called `name`. Any other name is a path already."""
    return str({path.stem: path for path in SHIPPED.glob("*.safetensors")}.get(name, name))
