"""examples/orbit_events.py finds the events that Kepler's equation predicts."""

import numpy as np
from support import ROOT, kukri

COUNT = 64


def kepler(speed):
    """The event and its time, for a launch from an apsis at radius 1."""
    axis = 1 / (2 - speed**2)
    # Negative from the far apsis, which lets one formula serve both.
    eccentricity = speed**2 - 1
    other_apsis = axis * (1 + eccentricity)
    cause = 0 if other_apsis < 0.5 else 1 if other_apsis > 3 else 2
    anomaly = np.pi if cause == 2 else np.arccos((1 - (0.5, 3)[cause] / axis) / eccentricity)
    return cause, axis**1.5 * (anomaly - eccentricity * np.sin(anomaly))


def test_each_orbit_stops_at_its_first_event(target, tmp_path):
    arguments = [f"states=launches({COUNT})", f"times=np.zeros({COUNT})", f"causes=np.zeros({COUNT}, int)"]
    launch = ["-k", "propagate", "--grid", 2, "--block", COUNT // 2, "--target", target]
    saves = ["--save", "times=times.npy", "--save", "causes=causes.npy"]
    kukri("run", ROOT / "examples" / "orbit_events.py", *launch, *arguments, *saves, cwd=tmp_path)
    causes, times = zip(*map(kepler, np.linspace(0.6, 1.35, COUNT)), strict=True)
    assert set(causes) == {0, 1, 2}
    np.testing.assert_array_equal(np.load(tmp_path / "causes.npy"), causes)
    np.testing.assert_allclose(np.load(tmp_path / "times.npy"), times, rtol=1e-6)
