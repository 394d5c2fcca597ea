import fuzz_tiles


def test_tile_programs_agree_with_numpy(target):
    assert not fuzz_tiles.run(range(120), target, jobs=2)[0]


def test_each_way_to_multiply_agrees_with_numpy(target):
    """The CPU imitates a GPU's instructions."""
    findings, counts = fuzz_tiles.run([*range(200, 220), 30, 50, 76], target, ("wgmma", "mma"), jobs=2)
    assert not findings
    assert set(counts) >= {"mma.sync", "plain", "in a ring"}
    assert target == "cuda" or set(counts) >= {"wgmma", "staggered"}
