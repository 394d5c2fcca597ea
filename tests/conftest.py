import pytest
from support import has_gpu


@pytest.fixture(params=["cpu", "cuda"])
def target(request):
    """Runs a test once for each target."""
    if request.param == "cuda" and not has_gpu():
        pytest.skip("no GPU")
    return request.param
