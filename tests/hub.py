from contextlib import contextmanager

import pytest

from data_pipelines.errors import InputError


@contextmanager
def skip_without_hub():
    """Skips the test if the weights that it needs cannot be downloaded."""
    try:
        yield
    except InputError as error:
        if "Cannot download" not in str(error):
            raise
        pytest.skip("needs huggingface.co")
