// outcomes: y 5
// check: units
// replicates with: {"U": 1}
data {
  int<lower=0> N;
  vector[N] x;
  real U;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  target += normal_lpdf(y | b * x, s) / U;
}
