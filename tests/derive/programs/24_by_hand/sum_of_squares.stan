// outcomes: y 1
// check: units
// observed: y
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real b;
}
model {
  b ~ normal(0.5, 2);  // prior
  target += -0.5 * dot_self(y - b * x);  // no log_lik: one joint term; no replicates: hand
}
