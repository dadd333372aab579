// One program for the tests that run on both engines, so that they share one C++ compile.
data {
  int<lower=0> N;
  vector[N] y;
  int<lower=0> M;
  array[M] int<lower=0> counts;
  int<lower=0, upper=1> has_rate;
  real<lower=0> prior_sd;
}
parameters {
  real mu;
  array[has_rate] real<lower=0> rate;
}
transformed parameters {
  real doubled = 2 * mu;
}
model {
  mu ~ normal(0, prior_sd);
  rate ~ gamma(2, 1);
  y ~ normal(mu, 1);
  for (m in 1 : M) {
    counts[m] ~ poisson(rate[1]);
  }
}
