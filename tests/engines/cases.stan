// One program for most tests, so that they share one C++ compile. `kind` and `output` are switches.
functions {
  real first_multiple(real x) {
    int i = 1;
    while (i <= 3) {
      if (x < i - 2) return i * x;
      i += 1;
    }
    return 4 * x;
  }
  real positive_normal_rng() {
    for (attempt in 1 : 100) {
      real z = std_normal_rng();
      if (z > 0) return z;
    }
    reject("no positive draw");
  }
}
data {
  int kind;
  int output;
  int<lower=0> N;
  int<lower=0, upper=1> free;
  vector[N] y;
  array[N] int<lower=0> counts;
  matrix[2, 3] centre;
}
parameters {
  array[free] real mu;
  array[free] real<lower=0> sigma;
  array[free] vector[1] single;
  array[free] matrix[2, 3] grid;
  array[free] simplex[5] shares;
  array[kind == 2] ordered[2] steps;
  array[kind == 2] cholesky_factor_corr[3] root;
  array[kind == 2] sum_to_zero_vector[3] contrast;
  array[kind == 2] real<lower=-1, upper=3> bounded;
}
transformed parameters {
  array[free] real<upper=1e6> doubled;
  matrix[2, 3] shifted = centre + 1;
  if (free) doubled[1] = 2 * mu[1];
}
model {
  if (free) {
    mu ~ std_normal();
    sigma ~ lognormal(0, 0.5);
    single[1] ~ normal(7, 0.1);
    to_vector(grid[1]) ~ normal(to_vector(centre), 0.01);
    y ~ normal(mu[1], 1);
    counts ~ poisson(sigma[1]);  // counts
  }
  if (kind == 1) {
    target += first_multiple(mu[1]);
    if (mu[1] > 5) reject("mu is too large");  // density
  }
  if (kind == 2) {
    steps[1] ~ normal(0, 2);
    root[1] ~ lkj_corr_cholesky(2);
    contrast[1] ~ std_normal();
    for (n in 1 : N) {
      target += log_mix(shares[1, 1], normal_lpdf(y[n] | steps[1, 1], 1), normal_lpdf(y[n] | steps[1, 2], 1));
    }
    target += normal_lccdf(0 | bounded[1], 1) + log_sum_exp(shares[1]);
  }
  if (kind == 3) print("mu is ", mu[1]);
}
generated quantities {
  array[output == 1] real noise;
  array[output == 1] real positive;
  array[output == 2] real twice;
  array[output == 2] real multiple;
  array[output == 2] vector[N] log_lik;
  array[output == 2] vector[5] sorted;
  array[output == 2] real tails;
  array[output == 2] real undefined;
  array[output == 2] int unassigned;
  array[output == 2] matrix[2, 3] echo;
  array[output >= 3] real kept;
  array[output == 6] real<upper=0> negative;  // bound
  if (output == 1) {
    noise[1] = std_normal_rng();
    positive[1] = positive_normal_rng();
  }
  if (output == 2) {
    twice[1] = 2 * mu[1];
    multiple[1] = first_multiple(mu[1]);
    for (n in 1 : N) log_lik[1, n] = normal_lpdf(y[n] | mu[1], sigma[1]);
    sorted[1] = sort_asc(shares[1]);
    tails[1] = normal_lcdf(1 | mu[1], sigma[1]) - gamma_lccdf(1 | 2, sigma[1]);
    undefined[1] = not_a_number();
    echo[1] = grid[1];
  }
  if (output >= 3) kept[1] = mu[1];
  if (output == 3 && mu[1] > 0) reject("mu is ", mu[1]);  // reject
  if (output == 4) kept[1] += 0 * exponential_rng(-mu[1]);  // argument
  if (output == 5) kept[1] += 0 * y[mu[1] > 0 ? N + 1 : 1];  // index
  if (output == 6) negative[1] = mu[1];
  if (output == 7) kept[1] = poisson_log_rng(100);  // overflow
}
