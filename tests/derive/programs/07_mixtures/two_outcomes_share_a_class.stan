// outcomes: y 5
// check: units
data {
  int<lower=0> N;
  vector[N] y;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 1:N) target += log_mix(p, normal_lpdf(y[i] | -2, s) + poisson_lpmf(c[i] | 1), normal_lpdf(y[i] | 2, s) + poisson_lpmf(c[i] | 6));  // no replicates: scored together
}
