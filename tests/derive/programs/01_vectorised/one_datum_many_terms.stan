// outcomes: y0 3
// check: units
// data: {"y0": 0.4}
data {
  int<lower=1> K;
  real y0;
}
parameters {
  real<lower=0> s;
  vector[K] beta;
}
model {
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  y0 ~ normal(beta, s);  // no replicates: more than once
}
