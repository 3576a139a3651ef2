from qamem.daemon.store.checkout import Conclusion, Memo


def conclusion(size):
    return Conclusion("x" * size, None, {})


def test_the_subject_that_was_asked_about_longest_ago_makes_room():
    memo = Memo(room=250)
    for subject in "aaab":
        memo.keep(subject, conclusion(100))
    memo.get("a")
    memo.keep("c", conclusion(100))
    assert [subject for subject in "abc" if memo.get(subject)] == ["a", "c"]


def test_a_conclusion_that_is_larger_than_the_room_is_not_kept():
    memo = Memo(room=250)
    memo.keep("a", conclusion(300))
    assert memo.get("a") is None
