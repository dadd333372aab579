// outcomes: c 5
data {
  int<lower=0> N;
  array[N] int<lower=0> trials;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0, upper=1> p;
  real<lower=0, upper=1> q;
}
model {
  p ~ beta(2, 3);  // prior
  for (i in 1:N) {
    if (c[i] != 0) target += log(p) + binomial_lpmf(c[i] | trials[i], q);
    else target += log_sum_exp(log(p) + binomial_lpmf(0 | trials[i], q), log1m(p));
  }
}
