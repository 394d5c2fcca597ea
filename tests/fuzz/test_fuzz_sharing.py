import fuzz_sharing


def test_instances_and_small_arrays_act_as_in_python_or_are_refused(target, monkeypatch):
    from kukri import _native

    monkeypatch.setenv("KUKRI_TARGET", target)
    _native.select_device(None)
    counts = fuzz_sharing.run(range(300))
    assert not counts["findings"]
    assert counts["changes and agrees"] >= 30
