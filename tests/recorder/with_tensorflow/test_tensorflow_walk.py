from support import assert_walk_holds


def test_the_walk():
    assert_walk_holds("tensorflow", "--tolerance", 0.1)  # the allocator may fill a step sooner or later
