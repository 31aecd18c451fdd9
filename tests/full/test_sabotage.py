from sabotage import check_sabotaged_sweeps


def test_fifty_sabotaged_sweeps_end_as_the_clean_one():
    check_sabotaged_sweeps(50)
