from assistant.features.authoring.canvas import fitting_size


def test_a_long_word_shrinks_to_stay_on_one_line():
    tall_and_narrow = (0, 0, 3.5, 6)
    assert fitting_size(["Trust and care"], tall_and_narrow, 36) == 36
    assert fitting_size(["Communication"], tall_and_narrow, 36) == 28
