// outcomes: c 1
// check: units
data {
  int<lower=0> N;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0> s;
  real<lower=0> phi;
}
transformed parameters {
  vector[N] lp = rep_vector(-log(N), N);
  for (at in 1:N) {
    for (i in 1:N) lp[at] += poisson_lpmf(c[i] | i < at ? phi : 3 + s);
  }
}
model {
  s ~ exponential(1);  // prior
  phi ~ gamma(3, 2);  // prior
  target += log_sum_exp(lp);  // no log_lik: one joint term; no replicates: hand
}
