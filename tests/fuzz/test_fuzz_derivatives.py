import fuzz_derivatives


def test_both_modes_agree_with_differences(target):
    findings, counts = fuzz_derivatives.run(range(120), target, jobs=2)
    assert not findings and counts["right"] > 100
