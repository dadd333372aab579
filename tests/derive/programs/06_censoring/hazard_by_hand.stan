// outcomes: t 5
// check: units
// observed: t
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int cens;
  vector<lower=0>[N] t;
}
parameters {
  real a;
  real b;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  for (i in 1:N) target += (1 - cens[i]) * (a + b * x[i]) - t[i] * exp(a + b * x[i]);  // no replicates: hand
}
