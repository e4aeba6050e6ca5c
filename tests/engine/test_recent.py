from cudalint.core.recent import Recent


def test_the_least_recently_used_goes_once_the_sizes_pass_the_total():
    recent, made = Recent(10), []
    for key, size in [("a", 4), ("b", 4), ("a", 4), ("c", 4), ("a", 4), ("b", 4), ("huge", 11)]:
        assert recent.get(key, size, lambda key=key: made.append(key) or key) == key
    assert made == ["a", "b", "c", "b", "huge"]
