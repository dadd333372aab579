// outcomes: t 5
// check: units
// replicates with: {"cens": [0, 0, 0, 0, 0]}
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int cens;
  vector<lower=0>[N] t;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) target += cens[i] == 0 ? lognormal_lpdf(t[i] | a + x[i], s) : lognormal_lccdf(t[i] | a + x[i], s);
}
