import fuzz_regrouping


def test_regrouped_kernels_agree_with_those_that_are_not(target):
    findings, counts = fuzz_regrouping.run(range(400), target, jobs=2)
    assert not findings
    assert set(counts) == set(fuzz_regrouping.DONE) - ({"in loops", "in a copy"} if target == "cuda" else set())
