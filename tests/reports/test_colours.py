from pellucid.plots.style import class_colours


def test_a_class_keeps_its_colour_when_another_is_left_out():
    every = class_colours(["normal", "benign", "polyp", "atypical", "malignant"], "malignant")
    assert len(set(every.values())) == 5
    for classes in (["benign", "malignant"], ["normal", "atypical", "malignant"]):
        assert class_colours(classes, "malignant").items() <= every.items()
