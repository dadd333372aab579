// outcomes: c 5
functions {
  real zero_inflated_poisson_lpmf(int y, real lambda, real zi) {
    if (y == 0) {
      return log_sum_exp(bernoulli_lpmf(1 | zi), bernoulli_lpmf(0 | zi) + poisson_lpmf(0 | lambda));
    } else {
      return bernoulli_lpmf(0 | zi) + poisson_lpmf(y | lambda);
    }
  }
  real zero_inflated_poisson_log_logit_lpmf(int y, real eta, real zi) {
    if (y == 0) {
      return log_sum_exp(bernoulli_logit_lpmf(1 | zi), bernoulli_logit_lpmf(0 | zi) + poisson_log_lpmf(0 | eta));
    } else {
      return bernoulli_logit_lpmf(0 | zi) + poisson_log_lpmf(y | eta);
    }
  }
}
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] x;
  matrix[N, K] X;
  array[N] int<lower=0> c;
}
parameters {
  real a;
  real b;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  beta ~ normal(0, 1);  // prior
  vector[N] mu = a + X * beta;
  for (n in 1:N) {
    target += zero_inflated_poisson_log_logit_lpmf(c[n] | mu[n], b * x[n]);
  }
}
