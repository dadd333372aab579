// outcomes: c 5
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0> c;
}
parameters {
  real a;
  real b;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  vector[N] lp;
  for (i in 1:N) lp[i] = poisson_log_lpmf(c[i] | a + b * x[i]);
  target += sum(lp);
}
