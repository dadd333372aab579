"""Programs that would hang stanli or exhaust memory are refused before it runs them."""

import pytest

import workflow as wf
from workflow.evaluator import loops

ENDLESS_LOOP = "{ real t = 1; while (t > 0) t += 1; }"


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        (f"transformed data {{ {ENDLESS_LOOP} }} parameters {{ real x; }}", "while loop"),
        (f"parameters {{ real x; }} model {{ {ENDLESS_LOOP} }}", "while loop"),
        ("parameters { real x; } model { for (i in 1:1000000000) x ~ std_normal(); }", "loop iterations"),
        (
            "parameters { real x; } model { for (i in 1:9000) for (j in 1:9000) target += x; }",
            "loop iterations",
        ),
        ("parameters { real x; } model { matrix[50000, 50000] m; target += x * m[1, 1]; }", "container"),
        ("parameters { vector[2000000000] x; }", "container"),
        ("parameters { real x; } model { target += sum(rep_vector(x, 2000000000)); }", "elements"),
        ("generated quantities { array[1000000000] real z; }", "container"),
    ],
)
def test_excessive_program_is_refused(blocks, message, monkeypatch):
    monkeypatch.setattr(loops, "MAX_WHILE_ITERATIONS", 10_000)
    with pytest.raises(wf.VerificationError, match=f"line 1: .*{message}"):
        wf.sample(wf.compile_model(code=blocks, engine="embedded"), progress=False)
