"""Running a model's code: approval, packages, confinement and limits."""
