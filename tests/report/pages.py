"""Text that a careless page would take for markup, and a reader of verdicts."""

MARKUP = "a<b> & </script></pre><!-- {{ 1 }} $$μ$$"


def verdict(report, model, topic):
    (found,) = (each for each in report.verdicts if (each.model, each.topic) == (model, topic))
    return found
