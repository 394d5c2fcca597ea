import pytest
from support import has_gpu


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """Where the framework's arrays are. Kernels run on a GPU if there is one."""
    if request.param == "cuda" and not has_gpu():
        pytest.skip("no GPU")
    return request.param
