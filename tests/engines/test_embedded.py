"""What stanli lacks or gets wrong is rewritten or refused."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from tests.engines.programs import ROOT, SHORT, cases, draws_at, embedded, inputs
from workflow.engines import Inputs, UnsupportedError, check_program
from workflow.errors import SourceError
from workflow.language import read_source, source_from_text

NORMAL = "parameters { real mu; } model { mu ~ std_normal(); }\n"


def run_python(code):
    """In a process of its own, for what could crash or must be measured alone."""
    imports = "from tests.engines.programs import *\n"
    return subprocess.run([sys.executable, "-c", imports + code], capture_output=True, text=True, cwd=ROOT)


@pytest.mark.parametrize(
    ("outputs", "what"),
    [
        ("real x = inv_inc_beta(1, 2, inv_logit(mu));", "the function inv_inc_beta"),
        ("real x = 0; if (mu > 50) x = inv_inc_beta(1, mu, 0.5);", "the function inv_inc_beta"),
        ("tuple(real, int) x = (mu, 1);", "tuples"),
        ("complex x = to_complex(mu, 1);", "complex numbers"),
    ],
)
def test_unsupported_outputs_are_refused_by_line_and_do_not_block_sampling(outputs, what):
    program = embedded(f"{NORMAL}generated quantities {{ real kept = mu; {outputs} }}")
    assert program.sample(Inputs({}), SHORT, progress=False).values["mu"].shape == (2, 50)
    with pytest.raises(UnsupportedError, match=f"line 2: .*{what}.*`stan-workflow install`"):
        program.generate(Inputs({}), {"mu": np.array([0.0, 60.0])}, count=2, seed=1)


@pytest.mark.parametrize(
    "code",
    [
        "parameters { real x; }\ntransformed parameters { jacobian += x; }",
        "functions { vector f(real x) {\nfor (i in 1:2) if (x > i) return [x]'; return [0]'; } }"
        "parameters { real x; } model { target += f(x); }",
    ],
)
def test_unsupported_models_are_refused_by_line(code):
    with pytest.raises(UnsupportedError, match="line 2"):
        embedded(code).sample(Inputs({}), SHORT, progress=False)


def test_what_a_switch_turns_off_need_not_be_supported():
    program = embedded("""
        data { int on; }
        generated quantities { real kept = 1; array[on] tuple(real, real) x; if (on) x[1] = (1, 2); }
    """)
    assert program.simulate(Inputs({}, {"on": 0}), count=1, seed=1).values == {"kept": [1]}
    with pytest.raises(UnsupportedError):
        program.simulate(Inputs({}, {"on": 1}), count=1, seed=1)


def test_an_index_out_of_range_in_the_data_does_not_drop_the_outputs():
    program = embedded("data { int k; vector[2] v; } generated quantities { real x = v[k]; }")
    result = program.simulate(Inputs({"k": 3, "v": [1, 2]}), count=2, seed=1)
    assert result.failed.all()
    assert np.isnan(result.values["x"]).all()


def test_loops_keep_their_meaning():
    program = embedded("""
        functions {
          int first_pair(int total) {
            for (i in 1:5) for (j in 1:5) if (i * j == total) return 10 * i + j;
            return -1;
          }
        }
        generated quantities {
          int total = 0;
          array[2] int pairs = {first_pair(5 + bernoulli_rng(1)), first_pair(6 + bernoulli_rng(1))};
          for (i in 1:9) {
            if (i == 2) continue;
            if (i == 5) break;
            for (j in 1:3) { if (j == 1) continue; total += i * j; }
          }
        }
    """)
    values = program.simulate(Inputs({}), count=1, seed=1).values
    assert values["total"] == (1 + 3 + 4) * (2 + 3)
    assert values["pairs"].tolist() == [[23, -1]]


def test_a_draw_that_a_branch_overwrites_is_read_as_it_is():
    program = embedded("""
        generated quantities {
          array[3] int drawn, seen;
          array[3] int from_zero = rep_array(0, 3);
          for (n in 1:3) {
            drawn[n] = bernoulli_rng(0.5);
            if (bernoulli_rng(0.5)) { drawn[n] = 2; from_zero[n] = 4; }
            int total = drawn[n] + from_zero[n];
            seen[n] = total;
          }
        }
    """)
    values = program.simulate(Inputs({}), count=50, seed=1).values
    assert set(values["seen"].ravel()) == {0, 1, 6}
    assert np.array_equal(values["seen"], values["drawn"] + values["from_zero"])


def test_threads_may_share_a_built_program():
    draws = draws_at(np.linspace(-2, 2, 2000))

    def work(seed):
        program = cases("embedded")
        noise = program.generate(inputs(output=1), draws, count=2000, seed=seed).values["noise"]
        mu = program.sample(inputs(seed=seed), replace(SHORT, chains=1), progress=False).values["mu"]
        return np.concatenate([noise.ravel(), mu.ravel(), program.log_density(inputs(), draws)])

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(work, range(4))), [work(seed) for seed in range(4)])


def test_chains_in_turn_survive_a_gradient_that_needs_the_autodiff_tape():
    done = run_python('''
program = embedded("""
    parameters { real<lower=0> rho, alpha; vector[2] z; }
    model {
      rho ~ gamma(25, 4);
      alpha ~ normal(0, 2);
      z ~ std_normal();
      {1, 2} ~ poisson_log(cholesky_decompose(add_diag(gp_exp_quad_cov({1.0, 2.0}, alpha, rho), 1e-10)) * z);
    }""")
program.sample(Inputs({}), Nuts(chains=8, warmup=50, draws=5, parallel_chains=1), progress=False)
''')
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_long_loop_that_branches_at_random_takes_little_memory():
    # getrusage would give the peak of the process that started this one, if that is higher.
    done = run_python('''
program = embedded("""
    generated quantities {
      array[6000] int y;
      for (n in 1:6000) y[n] = bernoulli_rng(0.3) ? 0 : poisson_rng(2);
    }""")
assert not program.simulate(Inputs({}), count=2, seed=1).failed.any()
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 2**10)
''')
    assert float(done.stdout) < 500, "megabytes"


def test_a_mistake_is_reported_in_stancs_words_in_the_included_file(tmp_path):
    (tmp_path / "prior.stan").write_text("// The prior\nmu ~ normal(0, sgima);\n")
    (tmp_path / "model.stan").write_text("parameters { real mu; }\nmodel {\n#include prior.stan\n}\n")
    with pytest.raises(SourceError, match=r"(?s)prior\.stan, line 2: semantic error.*sgima.* not in scope"):
        check_program(read_source(tmp_path / "model.stan"))


def test_a_valid_program_passes_the_check_even_if_only_cmdstan_can_run_it():
    check_program(source_from_text("parameters { tuple(complex, real) x; }"))
