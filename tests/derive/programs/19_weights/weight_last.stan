// outcomes: c 5
// check: units
// replicates with: {"n": [1, 1, 1, 1, 1]}
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0> c;
  array[N] int<lower=1> n;
}
parameters {
  real a;
}
model {
  a ~ normal(0, 1);  // prior
  for (i in 1:N) target += poisson_log_lpmf(c[i] | a + x[i]) * n[i];
}
