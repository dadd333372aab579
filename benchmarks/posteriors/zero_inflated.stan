// Counts of parasites, with some hosts never exposed.
data {
  int<lower=0> N;
  vector[N] mass;
  array[N] int<lower=0> y;
}
parameters {
  real<lower=0, upper=1> theta;
  real a;
  real b;
}
model {
  theta ~ beta(2, 2);
  a ~ normal(0, 2);
  b ~ normal(0, 1);
  for (n in 1:N) {
    if (y[n] == 0) {
      target += log_sum_exp(log(theta), log1m(theta) + poisson_log_lpmf(0 | a + b * mass[n]));
    } else {
      target += log1m(theta) + poisson_log_lpmf(y[n] | a + b * mass[n]);
    }
  }
}
