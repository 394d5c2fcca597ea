import os
import sys

import pytest
from support import BUILD, has_gpu

# The package under test is the build's, here and in every process that a test starts.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(BUILD / "python"), os.environ.get("PYTHONPATH")]))
# No test may touch the user's cache. Those that want one turn it on in a folder of their own.
os.environ["KUKRI_CACHE"] = "off"


@pytest.fixture(params=["cpu", "cuda"])
def target(request):
    """Runs a test once for each target."""
    if request.param == "cuda" and not has_gpu():
        pytest.skip("no GPU")
    return request.param
