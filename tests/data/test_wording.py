from chalklab.data.wording import counted, first_few, listed


def test_counts_take_their_plural():
    found = counted(1, "row"), counted(1200, "row"), counted(2, "class")
    assert found == ("1 row", "1,200 rows", "2 classes")


def test_long_lists_are_cut():
    assert (listed("a"), listed("abc")) == ("a", "a, b and c")
    assert listed("abcdefghij") == "a, b, c, d, e, f, g, h and 2 more"
    assert (first_few("ab", 2), first_few("abc", 2)) == ("a, b", "a, b, …")
