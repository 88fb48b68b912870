from support import assert_walk_holds


def test_the_walk():
    assert_walk_holds("pytorch")
