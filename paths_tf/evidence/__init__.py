"""Graph evidence: a second stage that weighs what the training graph says of a model's answers."""
